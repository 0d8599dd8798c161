use tool_runtime::tool;

/// Does something.
#[tool]
async fn example(#[arg(min = 0.5)] _count: i32) {}

fn main() {}
