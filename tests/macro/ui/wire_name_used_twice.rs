use tool_runtime::tool;

/// Does something.
#[tool(rename_all = "camelCase")]
async fn example(_user_id: u8, #[arg(rename = "userId")] _other: u8) {}

fn main() {}
