use tool_runtime::tool;

/// Does something.
#[tool(readonly)]
async fn example() {}

fn main() {}
