use tool_runtime::tool;

/// Does something.
#[tool]
async fn example(#[arg(min_len = 5, max_len = 2)] _name: String) {}

fn main() {}
