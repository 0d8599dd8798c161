use tool_runtime::tool;

/// Does something.
#[tool(example(input = {"days": "three"}))]
async fn example(_days: u8) {}

fn main() {}
