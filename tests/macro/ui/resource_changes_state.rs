use tool_runtime::{ToolContext, resource};

/// Does something.
#[resource("notes://all")]
async fn example(_context: &mut ToolContext) -> String {
    String::new()
}

fn main() {}
