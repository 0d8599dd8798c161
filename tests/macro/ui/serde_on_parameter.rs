use tool_runtime::tool;

/// Does something.
#[tool]
async fn example(#[serde(default)] _count: u8) {}

fn main() {}
