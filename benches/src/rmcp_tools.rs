//! The workloads as an rmcp server at its best: the router is built once.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use rmcp::handler::server::router::tool::ToolRouter;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::service::RequestContext;
use rmcp::{Json, RoleServer, ServerHandler, tool, tool_handler, tool_router};
use workloads::{Add, Invoice, Order, Total};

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

    /// Reads a long text.
    #[tool]
    async fn read_text(&self) -> String {
        workloads::text()
    }
}

#[tool_handler(router = self.router)]
impl ServerHandler for RmcpTools {}
