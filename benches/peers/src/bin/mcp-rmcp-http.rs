//! rmcp at its best on HTTP: one shared handler, no sessions, JSON responses, a current-thread runtime.

use std::sync::Arc;

use axum::serve::ListenerExt;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let tools = Arc::new(peers::handler());
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true);
    let service = StreamableHttpService::new(
        move || Ok(tools.clone()),
        Arc::new(NeverSessionManager::default()),
        config,
    );
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    eprintln!("Serving MCP at http://{}/mcp", listener.local_addr()?);
    let listener = listener.tap_io(|socket| socket.set_nodelay(true).unwrap());
    Ok(axum::serve(listener, axum::Router::new().route_service("/mcp", service)).await?)
}
