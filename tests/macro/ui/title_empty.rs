use tool_runtime::tool;

/// Does something.
#[tool(title = "")]
async fn example() {}

fn main() {}
