//! turbomcp at its best: a current-thread runtime, and non-blocking pipes on stdio.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::os::fd::AsFd;
use std::sync::{Arc, Mutex};

use axum::serve::ListenerExt;
use tokio::net::unix::pipe;
use turbomcp::prelude::*;
use turbomcp_server::transport::LineTransportRunner;
use workloads::{Add, Customer, Invoice, Line, Order, Priority, Total};

#[derive(Clone, Default)]
struct Tools {
    counters: Arc<Mutex<HashMap<&'static str, u64>>>,
}

#[server(name = "bench", version = "1")]
impl Tools {
    /// Adds two integers.
    #[tool]
    async fn add(&self, a: i64, b: i64) -> Json<Total> {
        Json(Add { a, b }.run())
    }

    /// Places an order.
    #[tool]
    #[allow(clippy::too_many_arguments)]
    async fn place_order(
        &self,
        customer: Customer,
        priority: Priority,
        reference: String,
        quantities: Vec<u32>,
        discount: Option<f64>,
        note: Option<String>,
        gift: Option<bool>,
    ) -> Json<Total> {
        let order = Order {
            customer,
            priority,
            reference,
            quantities,
            discount,
            note,
            gift,
        };
        Json(order.run())
    }

    /// Totals an invoice.
    #[tool]
    async fn total_invoice(&self, lines: Vec<Line>) -> Json<Total> {
        Json(Invoice { lines }.run())
    }

    /// Adds two integers for a caller.
    #[tool]
    async fn add_in_context(&self, a: i64, b: i64, ctx: &RequestContext) -> Json<Total> {
        std::hint::black_box(ctx);
        Json(Add { a, b }.run())
    }

    /// Adds two integers, and counts the call.
    #[tool]
    async fn add_and_count(&self, a: i64, b: i64) -> Json<Total> {
        *self.counters.lock().unwrap().entry("calls").or_default() += 1;
        Json(Add { a, b }.run())
    }

    /// Reads a long text.
    #[tool]
    async fn read_text(&self) -> String {
        workloads::text()
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    if std::env::args().any(|argument| argument == "--http") {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
        eprintln!("Serving MCP at http://{}/mcp", listener.local_addr()?);
        let listener = listener.tap_io(|socket| socket.set_nodelay(true).unwrap());
        let router = Tools::default().builder().into_axum_router();
        let service = router.into_make_service_with_connect_info::<SocketAddr>();
        return Ok(axum::serve(listener, service).await?);
    }
    let input = pipe::Receiver::from_owned_fd(std::io::stdin().as_fd().try_clone_to_owned()?)?;
    let output = pipe::Sender::from_owned_fd(std::io::stdout().as_fd().try_clone_to_owned()?)?;
    let input = tokio::io::BufReader::with_capacity(1 << 16, input);
    let runner = LineTransportRunner::new(Tools::default());
    Ok(runner.run(input, output, RequestContext::stdio).await?)
}
