use tool_runtime::prompt;

/// Does something.
#[prompt]
async fn example() -> u32 {
    1
}

fn main() {}
