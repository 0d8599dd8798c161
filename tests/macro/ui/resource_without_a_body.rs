use tool_runtime::resource;

/// Does something.
#[resource("notes://all")]
async fn example() -> String;

fn main() {}
