use tool_runtime::tool;

/// Does something.
#[tool(timeout = "1s", timeout = "2s")]
async fn example() {}

fn main() {}
