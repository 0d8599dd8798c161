use tool_runtime::tool;

/// Does something.
#[tool(example(input = {"days": 30}))]
async fn example(#[arg(max = 7)] _days: u8) {}

fn main() {}
