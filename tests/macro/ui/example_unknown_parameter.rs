use tool_runtime::tool;

/// Does something.
#[tool(example(input = {"citty": "Oslo"}))]
async fn example(_city: Option<String>) {}

fn main() {}
