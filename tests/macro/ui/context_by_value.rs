use tool_runtime::{ToolContext, tool};

/// Does something.
#[tool]
async fn example(_context: ToolContext) {}

fn main() {}
