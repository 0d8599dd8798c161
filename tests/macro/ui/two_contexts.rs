use tool_runtime::{ToolContext, tool};

/// Does something.
#[tool]
async fn example(_read: &ToolContext, _write: &mut ToolContext) {}

fn main() {}
