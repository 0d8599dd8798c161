use tool_runtime::resource;

/// Does something.
#[resource("notes://{id}")]
async fn example(_number: u32) -> String {
    String::new()
}

fn main() {}
