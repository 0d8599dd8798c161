use tool_runtime::tool;

struct Vault;

/// Does something.
#[tool]
async fn example(#[inject] _vault: Vault) {}

fn main() {}
