use tool_runtime::tool;

/// Looks a user up.
#[tool(server)]
async fn get_user(id: u32) -> String;

fn main() {}
