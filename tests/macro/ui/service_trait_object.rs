use tool_runtime::tool;

trait Clock: Sync {}

/// Does something.
#[tool]
async fn example(#[inject] _clock: &dyn Clock) {}

fn main() {}
