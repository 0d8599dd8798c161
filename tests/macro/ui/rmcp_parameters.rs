use tool_runtime::tool;

pub struct Parameters<T>(T);
pub struct Query;

/// Does something.
#[tool]
async fn example(Parameters(_query): Parameters<Query>) {}

fn main() {}
