use tool_runtime::tool;

/// Does something.
#[tool(meta = [1])]
async fn example() {}

fn main() {}
