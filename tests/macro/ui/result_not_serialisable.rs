use tool_runtime::tool;

struct Receipt;

/// Does something.
#[tool]
async fn example() -> Result<Receipt, String> { Ok(Receipt) }

fn main() {}
