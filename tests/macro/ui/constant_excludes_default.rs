use tool_runtime::tool;

const MAX: u8 = 3;

/// Does something.
#[tool]
async fn example(#[arg(max = MAX, default = 5)] _count: u8) {}

fn main() {}
