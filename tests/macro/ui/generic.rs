use tool_runtime::tool;

/// Does something.
#[tool]
async fn example<T: ToString>(_value: T) {}

fn main() {}
