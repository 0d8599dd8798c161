use tool_runtime::tool;

/// Does something.
#[tool(example(output = 5))]
async fn example() {}

fn main() {}
