use tool_runtime::tool;

/// Looks a user up.
#[tool]
async fn get_user(id: u32, verbose: bool) -> String;

#[tool(implements = get_user)]
async fn get_user_here(_id: u32) -> String { String::new() }

fn main() {}
