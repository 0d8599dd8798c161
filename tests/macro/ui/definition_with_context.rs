use tool_runtime::tool;

/// Looks a user up.
#[tool]
async fn get_user(id: u32, context: &tool_runtime::ToolContext) -> String;

fn main() {}
