use tool_runtime::tool;

/// Looks a user up.
#[tool]
async fn get_user(id: u32, verbose: bool) -> String;

#[tool(implements = get_user, read_only)]
async fn get_user_here(#[arg(max = 9)] _id: u32, _verbose: bool) -> String { String::new() }

fn main() {}
