use tool_runtime::tool;

/// Does something.
#[tool]
async fn example(#[arg(flatten)] _count: u8) {}

fn main() {}
