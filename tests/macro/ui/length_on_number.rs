use tool_runtime::tool;

/// Does something.
#[tool]
async fn example(#[arg(max_len = 3)] _count: u32) {}

fn main() {}
