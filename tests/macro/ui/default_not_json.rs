use tool_runtime::tool;

/// Does something.
#[tool]
async fn example(#[arg(default = String::new())] _name: String) {}

fn main() {}
