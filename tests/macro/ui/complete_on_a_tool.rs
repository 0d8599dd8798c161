use tool_runtime::tool;

pub async fn names(_typed: &str) -> Vec<String> {
    Vec::new()
}

/// Does something.
#[tool]
async fn example(#[arg(complete = names)] _name: &str) {}

fn main() {}
