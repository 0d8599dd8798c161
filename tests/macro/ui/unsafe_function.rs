use tool_runtime::tool;

/// Does something.
#[tool]
async unsafe fn example() {}

fn main() {}
