use tool_runtime::tool;

/// Does something.
#[tool]
async fn example(_name: &'static str) {}

fn main() {}
