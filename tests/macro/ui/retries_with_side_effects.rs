use tool_runtime::tool;

/// Does something.
#[tool(retries = 3)]
async fn example() {}

fn main() {}
