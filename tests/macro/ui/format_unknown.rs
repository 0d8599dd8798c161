use tool_runtime::tool;

/// Does something.
#[tool]
async fn example(#[arg(format = "datetime")] _when: String) {}

fn main() {}
