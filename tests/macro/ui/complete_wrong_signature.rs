use tool_runtime::prompt;

async fn names() -> Vec<String> {
    Vec::new()
}

/// Does something.
#[prompt]
async fn example(#[arg(complete = names)] _name: &str) -> String {
    String::new()
}

fn main() {}
