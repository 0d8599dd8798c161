use tool_runtime::tool;

/// Does something.
#[tool]
async fn example(#[arg(pattern = "^(0x[0-9a-f]+$")] _address: String) {}

fn main() {}
