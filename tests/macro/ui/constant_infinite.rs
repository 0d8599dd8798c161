use tool_runtime::tool;

/// Does something.
#[tool]
async fn example(#[arg(max = f64::INFINITY)] _size: f64) {}

fn main() {}
