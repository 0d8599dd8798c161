use tool_runtime::tool;

const MAX: i32 = -1;

/// Does something.
#[tool]
async fn example(#[arg(max_len = MAX)] _text: &str) {}

fn main() {}
