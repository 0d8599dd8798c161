use tool_runtime::tool;

/// Does something.
#[tool(cache = "60s")]
async fn example() {}

fn main() {}
