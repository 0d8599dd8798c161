//! The workloads as annotated functions, with the same constraints as their argument structs.

use tool_runtime::{RegistryBuilder, ToolContext, ToolError, prompt, resource, tool};
use workloads::{Add, Customer, Invoice, Line, Order, Priority, Total};

pub fn builder() -> RegistryBuilder {
    tool_runtime::discover!(self)
}

/// Adds two integers.
#[tool]
async fn add(a: i64, b: i64) -> Total {
    Add { a, b }.run()
}

/// Places an order.
#[tool]
async fn place_order(
    customer: Customer,
    priority: Priority,
    #[arg(pattern = "^ORD-[0-9]+$")] reference: String,
    #[arg(min_len = 1, max_len = 100)] quantities: Vec<u32>,
    #[arg(min = 0, max = 1)] discount: Option<f64>,
    #[arg(max_len = 500)] note: Option<String>,
    gift: Option<bool>,
) -> Total {
    Order {
        customer,
        priority,
        reference,
        quantities,
        discount,
        note,
        gift,
    }
    .run()
}

/// Totals an invoice.
#[tool]
async fn total_invoice(#[arg(max_len = 10_000)] lines: Vec<Line>) -> Total {
    Invoice { lines }.run()
}

/// Adds two integers for a caller.
#[tool]
async fn add_in_context(a: i64, b: i64, ctx: &ToolContext) -> Total {
    std::hint::black_box(ctx.caller());
    Add { a, b }.run()
}

/// Adds two integers, and counts the call.
#[tool]
async fn add_and_count(a: i64, b: i64, ctx: &mut ToolContext) -> Result<Total, ToolError> {
    ctx.state_mut().update("calls", |calls: u64| calls + 1)?;
    Ok(Add { a, b }.run())
}

/// Adds two integers, after waiting once.
#[tool]
async fn add_later(a: i64, b: i64) -> Total {
    tokio::task::yield_now().await;
    Add { a, b }.run()
}

/// Reads a long text.
#[tool]
async fn read_text() -> String {
    workloads::text()
}

/// The sum of two integers.
#[resource("sum://{a}/{b}")]
async fn sum(a: i64, b: i64) -> Total {
    Add { a, b }.run()
}

/// Asks how to add two integers.
#[prompt]
async fn explain_sum(a: i64, b: i64) -> String {
    format!("Explain how to add {a} and {b}.")
}
