use tool_runtime::tool;

/// Does something.
#[tool(read_only, destructive)]
async fn example() {}

fn main() {}
