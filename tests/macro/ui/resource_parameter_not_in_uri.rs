use tool_runtime::resource;

/// Does something.
#[resource("notes://all")]
async fn example(_page: u32) -> String {
    String::new()
}

fn main() {}
