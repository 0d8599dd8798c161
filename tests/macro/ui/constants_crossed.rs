use tool_runtime::tool;

const MAX: usize = 3;

/// Does something.
#[tool]
async fn example(#[arg(min_len = 5, max_len = MAX)] _text: &str) {}

fn main() {}
