use tool_runtime::tool;

/// Does something.
#[tool(timeout = "30")]
async fn example() {}

fn main() {}
