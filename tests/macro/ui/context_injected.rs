use tool_runtime::{ToolContext, tool};

/// Does something.
#[tool]
async fn example(#[inject] _context: &ToolContext) {}

fn main() {}
