use tool_runtime::tool;

/// Does something.
#[tool(scopes("read write"))]
async fn example() {}

fn main() {}
