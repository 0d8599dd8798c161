//! `serve`.

#[cfg(feature = "mcp-http")]
mod http;

use std::io::IsTerminal;
use std::path::PathBuf;

use clap::Args;

use super::console::{CommandError, note};
use super::{Options, VERSION, interrupt, program_name};
use crate::Registry;
use crate::mcp::Server;

#[derive(Args, Debug)]
pub struct Serve {
    /// Serve Streamable HTTP at /mcp on `PORT` (loopback) or `HOST:PORT`, instead of stdio
    #[arg(long, value_name = "ADDR")]
    http: Option<String>,

    /// A file of `USER=TOKEN [SCOPE]…` lines, needed beyond loopback [env: TOOL_RUNTIME_TOKENS holds entries]
    #[arg(long, value_name = "FILE", requires = "http")]
    tokens: Option<PathBuf>,

    /// Accept this issuer's JWTs, instead of `--tokens`
    #[arg(long, value_name = "URL", requires_all = ["http", "public_url"])]
    oauth_issuer: Option<String>,

    /// The address that clients reach this server at, which is the audience of their JWTs
    #[arg(long, value_name = "URL", requires = "oauth_issuer")]
    public_url: Option<String>,

    /// A host name that clients reach this server by
    #[arg(long, value_name = "NAME", value_delimiter = ',', requires = "http")]
    public_host: Vec<String>,

    /// A web origin whose pages may use this server
    #[arg(long, value_name = "URL", value_delimiter = ',', requires = "http")]
    allow_origin: Vec<String>,
}

impl Serve {
    pub(super) async fn run(
        self,
        registry: Registry,
        options: &Options,
        parser: fn() -> clap::Command,
    ) -> Result<(), CommandError> {
        // Building a parser again takes a while, and `cli::main` has noted its version.
        let version = match VERSION.get() {
            Some(version) => version.map(str::to_owned),
            None => parser().get_version().map(str::to_owned),
        };
        let version = version.unwrap_or_else(|| env!("CARGO_PKG_VERSION").into());
        let server = Server::new(registry.clone())
            .named(program_name(), version)
            .caller(options.caller());
        keep_freed_memory();
        match &self.http {
            None => stdio(server).await,
            #[cfg(feature = "mcp-http")]
            Some(address) => {
                let has_scopes = !registry.scopes().is_empty();
                self.http(address, server, has_scopes, options).await
            }
            #[cfg(not(feature = "mcp-http"))]
            Some(_) => Err(CommandError::Usage(
                "this program was built without tool-runtime's `mcp-http` feature".into(),
            )),
        }
    }
}

/// At first, glibc returns free memory over 128 KiB to the system, so each long result would fault
/// its pages in again. Freeing one large block raises that threshold to twice its size: see mallopt(3).
fn keep_freed_memory() {
    drop(std::hint::black_box(Vec::<u8>::with_capacity(1 << 20)));
}

async fn stdio(server: Server) -> Result<(), CommandError> {
    if std::io::stdin().is_terminal() {
        note("Serving MCP on standard input and output, for a client to start. Ctrl-D stops it.");
    }
    Ok(server.serve_stdio(interrupt::watch()?.cancelled()).await?)
}
