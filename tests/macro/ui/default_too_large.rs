use tool_runtime::tool;

/// Does something.
#[tool]
async fn example(#[arg(default = 256)] _count: u8) {}

fn main() {}
