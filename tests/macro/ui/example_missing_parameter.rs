use tool_runtime::tool;

/// Does something.
#[tool(example(input = {"city": "Oslo"}))]
async fn example(_city: String, _days: u8) {}

fn main() {}
