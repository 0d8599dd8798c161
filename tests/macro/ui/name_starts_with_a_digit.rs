use tool_runtime::tool;

/// Does something.
#[tool(name = "2fa")]
async fn example() {}

fn main() {}
