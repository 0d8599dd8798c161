use tool_runtime::tool;

/// Does something.
#[tool]
async fn example(_value: impl ToString) {}

fn main() {}
