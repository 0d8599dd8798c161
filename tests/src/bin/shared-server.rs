//! A server with the default limits for two users to compete on. Its arguments are the store and
//! the tokens.
//!
//! Nothing here times out during a test, so a call succeeds only if room was kept for it.

use std::time::Duration;

use tool_runtime::mcp::{BearerTokens, Http, Server, stop_signal};
use tool_runtime::{Content, Limits, Progress, Store, ToolContext, ToolError, tool};

const HOUR: Duration = Duration::from_secs(3600);

/// Returns a text of this many bytes.
#[tool(read_only)]
async fn fetch(bytes: usize) -> Content {
    Content::text("x".repeat(bytes))
}

/// Saves the length of a text.
#[tool]
async fn save(text: &str, ctx: &mut ToolContext) -> Result<usize, ToolError> {
    ctx.state_mut().set("length", text.len())?;
    Ok(text.len())
}

/// Pays once that is approved.
#[tool]
async fn pay(ctx: &mut ToolContext) -> Result<&'static str, ToolError> {
    ctx.confirm("Pay 5").await?;
    ctx.state_mut().set("paid", true)?;
    Ok("paid")
}

/// Takes these locks, reports that it has them, and may keep them and its turn until cancelled.
#[tool]
async fn lock(names: Vec<String>, keep: bool, ctx: &mut ToolContext) -> Result<usize, ToolError> {
    let mut locks = Vec::new();
    for name in &names {
        locks.push(ctx.lock(name).await?);
    }
    ctx.progress(Progress::new(0));
    if keep {
        ctx.cancelled().await;
    }
    Ok(locks.len())
}

// Each thread reserves address space, so a cap on that would otherwise depend on the machine.
#[tokio::main(worker_threads = 2)]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, store, tokens] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: shared-server STORE TOKENS".into());
    };
    let limits = Limits {
        timeout: HOUR,
        ..Limits::default()
    };
    let registry = tool_runtime::discover!()
        .store(Store::open(store)?)
        .limits(limits)
        .build()?;
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    eprintln!("Serving MCP at http://{}/mcp", listener.local_addr()?);
    let http = Http::new(Server::new(registry), tokens.parse::<BearerTokens>()?);
    Ok(http
        .client_timeout(HOUR)
        .serve(listener, stop_signal()?)
        .await?)
}
