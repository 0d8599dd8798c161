use tool_runtime::tool;

/// Does something.
#[tool(icon = "icon.png")]
async fn example() {}

fn main() {}
