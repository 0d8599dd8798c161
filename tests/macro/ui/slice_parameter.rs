use tool_runtime::tool;

/// Does something.
#[tool]
async fn example(_ids: &[u32]) {}

fn main() {}
