use tool_runtime::tool;

/// Does something.
#[tool(name = "vault.deposit")]
async fn example() {}

fn main() {}
