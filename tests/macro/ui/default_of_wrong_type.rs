use tool_runtime::tool;

/// Does something.
#[tool]
async fn example(#[arg(default = "5")] _count: u8) {}

fn main() {}
