use tool_runtime::tool;

type Name = String;

/// Does something.
#[tool]
async fn example(#[arg(min = 1)] _name: Option<Name>) {}

fn main() {}
