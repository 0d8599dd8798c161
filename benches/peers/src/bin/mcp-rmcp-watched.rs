//! rmcp on stdio, with a hook or a log written by hand. The log is one event for each call, which
//! costs less than a span, and rmcp's own events are off.

use std::time::Instant;

use peers::RmcpTools;
use rmcp::model::{CallToolRequestParams, CallToolResponse, ServerConfig};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

struct Watched {
    tools: RmcpTools,
    logs: bool,
}

impl ServerHandler for Watched {
    fn get_info(&self) -> ServerConfig {
        self.tools.get_info()
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if self.logs {
            let (tool, id, started) = (request.name.clone(), context.id.clone(), Instant::now());
            let result = self.tools.call_tool(request, context).await;
            tracing::info!(%tool, %id, user = "default", time = ?started.elapsed(), "tool_call");
            return result;
        }
        if request.name.starts_with("admin_") {
            return Err(ErrorData::invalid_request("not allowed", None));
        }
        self.tools.call_tool(request, context).await
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let logs = std::env::args().any(|argument| argument == "--log");
    if logs {
        tracing_subscriber::registry()
            .with(Targets::new().with_target(module_path!(), tracing::Level::INFO))
            .with(tracing_subscriber::fmt::layer().with_writer(std::io::stderr))
            .init();
    }
    let tools = RmcpTools::default();
    let running = Watched { tools, logs }.serve(rmcp::transport::io::stdio_pipes());
    running.await?.waiting().await?;
    Ok(())
}
