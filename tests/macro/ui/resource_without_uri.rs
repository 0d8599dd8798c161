use tool_runtime::resource;

/// Does something.
#[resource]
async fn example() -> String {
    String::new()
}

fn main() {}
