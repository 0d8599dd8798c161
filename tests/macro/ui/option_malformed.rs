use tool_runtime::tool;

/// Does something.
#[tool(tags = "vault", timeout = 30, confirm("yes"))]
async fn example() {}

fn main() {}
