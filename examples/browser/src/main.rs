//! Serves the page and the API that its `get_user` calls. It has the standard commands too.

use std::io;
use std::process::ExitCode;

use axum::extract::Path;
use axum::http::StatusCode;
use axum::{Json, Router, routing::get};
use browser_example::definitions::{Refusal, User};
use browser_example::{server, tools};
use clap::{Parser, Subcommand};
use tokio::net::TcpListener;
use tool_runtime::cli;
use tower_http::services::ServeDir;

/// The server of the browser example.
#[derive(Parser)]
struct Cli {
    #[command(flatten)]
    options: cli::Options,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Serve the page on this computer
    Page {
        /// The port, or 0 for any free one
        #[arg(long, default_value_t = 8080)]
        port: u16,
    },
    #[command(flatten)]
    Tools(cli::Command),
}

fn main() -> ExitCode {
    let Cli { options, command } = Cli::parse();
    match command {
        Command::Tools(command) => cli::block_on(command.run::<Cli>(&options, tools())),
        Command::Page { port } => cli::block_on(async {
            let Err(error) = serve_page(port).await else {
                return ExitCode::SUCCESS;
            };
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }),
    }
}

async fn serve_page(port: u16) -> io::Result<()> {
    let page = ServeDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/web"));
    let routes = Router::new()
        .route("/api/users/{id}", get(user))
        .fallback_service(page);
    let listener = TcpListener::bind(("127.0.0.1", port)).await?;
    eprintln!("Open http://{}", listener.local_addr()?);
    axum::serve(listener, routes).await
}

async fn user(Path(id): Path<u32>) -> Result<Json<User>, (StatusCode, Json<Refusal>)> {
    server::get_user(id)
        .await
        .map(Json)
        .map_err(|reason| (StatusCode::NOT_FOUND, Json(Refusal { reason })))
}
