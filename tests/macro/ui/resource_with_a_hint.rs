use tool_runtime::resource;

/// Does something.
#[resource("notes://all", destructive)]
async fn example() -> String {
    String::new()
}

fn main() {}
