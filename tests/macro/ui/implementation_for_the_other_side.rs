use tool_runtime::tool;

/// Looks a user up.
#[tool]
async fn get_user(id: u32, verbose: bool) -> String;

#[tool(implements = get_user, client)]
async fn get_user_here(_id: String, _verbose: bool) -> String { String::new() }

fn main() {}
