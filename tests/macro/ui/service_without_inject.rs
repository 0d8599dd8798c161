use tool_runtime::tool;

struct Vault;

/// Does something.
#[tool]
async fn example(_vault: &Vault) {}

fn main() {}
