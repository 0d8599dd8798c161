use tool_runtime::tool;

struct Refusal;

/// Does something.
#[tool]
async fn example() -> Result<u8, Refusal> { Err(Refusal) }

fn main() {}
