use tool_runtime::tool;

/// Does something.
#[tool]
async fn example(#[arg(min = 1)] _count: Cuont) {}

fn main() {}
