use tool_runtime::tool;

/// Does something.
#[tool(rename_all = "camelcase")]
async fn example(_user_id: u8) {}

fn main() {}
