use tool_runtime::tool;

/// Does something.
#[tool]
async fn example(#[arg(min = 1, max = 9)] _name: &str) {}

fn main() {}
