use tool_runtime::tool;

#[tool]
async fn example() {}

fn main() {}
