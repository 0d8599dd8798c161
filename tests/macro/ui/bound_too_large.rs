use tool_runtime::tool;

/// Does something.
#[tool]
async fn example(#[arg(max = 300)] _count: u8) {}

fn main() {}
