use tool_runtime::tool;

const MAX: usize = 300;

/// Does something.
#[tool]
async fn example(#[arg(max = MAX)] _count: u8) {}

fn main() {}
