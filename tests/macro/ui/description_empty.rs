use tool_runtime::tool;

#[tool(description = " ")]
async fn example() {}

fn main() {}
