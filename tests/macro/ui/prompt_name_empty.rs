use tool_runtime::prompt;

/// Does something.
#[prompt(name = "")]
async fn example() -> String {
    String::new()
}

fn main() {}
