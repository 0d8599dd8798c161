//! The workloads as an rmcp server at its best: the router is built once.

use rmcp::handler::server::router::tool::ToolRouter;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::{Json, ServerHandler, tool, tool_handler, tool_router};
use workloads::{Add, Invoice, Order, Total};

#[derive(Clone)]
pub struct RmcpTools {
    pub router: ToolRouter<Self>,
}

impl Default for RmcpTools {
    fn default() -> Self {
        Self {
            router: Self::tool_router(),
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
}

#[tool_handler(router = self.router)]
impl ServerHandler for RmcpTools {}
