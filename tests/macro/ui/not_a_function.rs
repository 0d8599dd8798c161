use tool_runtime::tool;

/// Does something.
#[tool]
pub struct Example;

fn main() {}
