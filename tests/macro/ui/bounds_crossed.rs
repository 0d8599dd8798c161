use tool_runtime::tool;

/// Does something.
#[tool]
async fn example(#[arg(min = 10, max = 1)] _count: u8) {}

fn main() {}
