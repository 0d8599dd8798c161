use tool_runtime::tool;

/// Does something.
#[tool]
async fn example(#[arg(max = 8000, default = 9000)] _factor: u16) {}

fn main() {}
