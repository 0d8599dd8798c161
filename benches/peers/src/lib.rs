//! The workloads as an rmcp server at its best: the router is built once.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use rmcp::handler::server::router::tool::ToolRouter;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::{
    GetPromptRequestParams, GetPromptResponse, GetPromptResult, PromptMessage,
    ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult, ResourceContents, Role,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, Json, RoleServer, ServerHandler, tool, tool_handler, tool_router};
use workloads::{Add, Invoice, Order, Total, listed};

#[derive(Clone)]
pub struct RmcpTools {
    pub router: ToolRouter<Self>,
    counters: Arc<Mutex<HashMap<&'static str, u64>>>,
}

impl Default for RmcpTools {
    fn default() -> Self {
        Self {
            router: Self::tool_router(),
            counters: Arc::default(),
        }
    }
}

/// The workloads' tools, or the listed ones if the benchmark asks for those.
pub fn handler() -> RmcpTools {
    let mut handler = RmcpTools::default();
    if let Some(tools) = listed::tools() {
        let template = std::mem::take(&mut handler.router)
            .into_iter()
            .next()
            .unwrap();
        for (name, schema) in tools {
            let mut route = template.clone();
            route.attr =
                rmcp::model::Tool::new(name, listed::DESCRIPTION, rmcp::model::object(schema));
            handler.router.add_route(route);
        }
    }
    handler
}

#[tool_router]
impl RmcpTools {
    /// Adds two integers.
    #[tool]
    async fn add(&self, Parameters(add): Parameters<Add>) -> Json<Total> {
        Json(add.run())
    }

    /// Places an order.
    #[tool]
    async fn place_order(&self, Parameters(order): Parameters<Order>) -> Json<Total> {
        Json(order.run())
    }

    /// Totals an invoice.
    #[tool]
    async fn total_invoice(&self, Parameters(invoice): Parameters<Invoice>) -> Json<Total> {
        Json(invoice.run())
    }

    /// Adds two integers for a caller.
    #[tool]
    async fn add_in_context(
        &self,
        Parameters(add): Parameters<Add>,
        ctx: RequestContext<RoleServer>,
    ) -> Json<Total> {
        std::hint::black_box(&ctx);
        Json(add.run())
    }

    /// Adds two integers, and counts the call.
    #[tool]
    async fn add_and_count(&self, Parameters(add): Parameters<Add>) -> Json<Total> {
        *self.counters.lock().unwrap().entry("calls").or_default() += 1;
        Json(add.run())
    }

    /// Adds two integers, after waiting once.
    #[tool]
    async fn add_later(&self, Parameters(add): Parameters<Add>) -> Json<Total> {
        tokio::task::yield_now().await;
        Json(add.run())
    }

    /// Reads a long text.
    #[tool]
    async fn read_text(&self) -> String {
        workloads::text()
    }
}

#[tool_handler(router = self.router)]
impl ServerHandler for RmcpTools {
    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let operands = || {
            let (a, b) = request.uri.strip_prefix("sum://")?.split_once('/')?;
            Some((a.parse().ok()?, b.parse().ok()?))
        };
        let (a, b) =
            operands().ok_or_else(|| ErrorData::resource_not_found("no such sum", None))?;
        let text = serde_json::to_string(&Add { a, b }.run()).unwrap();
        Ok(ReadResourceResult::new(vec![ResourceContents::text(text, request.uri)]).into())
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<GetPromptResponse, ErrorData> {
        let operand = |name: &str| -> Option<i64> {
            request
                .arguments
                .as_ref()?
                .get(name)?
                .as_str()?
                .parse()
                .ok()
        };
        let (a, b) = (operand("a").zip(operand("b")))
            .filter(|_| request.name == "explain_sum")
            .ok_or_else(|| ErrorData::invalid_params("no such prompt", None))?;
        let text = format!("Explain how to add {a} and {b}.");
        Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, text)]).into())
    }
}
