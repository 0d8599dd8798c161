use tool_runtime::tool;

/// Does something.
#[tool]
async fn example((_x, _y): (u8, u8)) {}

fn main() {}
