use tool_runtime::tool;

/// Does something.
#[tool]
async fn example(#[arg(pattern = "^[0-9]+$")] _amount: u64) {}

fn main() {}
