use tool_runtime::tool;

/// Does something.
#[tool]
fn example() {}

fn main() {}
