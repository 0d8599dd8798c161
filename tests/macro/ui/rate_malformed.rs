use tool_runtime::tool;

/// Does something.
#[tool(rate_limit = "10 per minute")]
async fn example() {}

fn main() {}
