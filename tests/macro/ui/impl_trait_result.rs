use tool_runtime::tool;

/// Does something.
#[tool]
async fn example() -> impl ToString { 1 }

fn main() {}
