use tool_runtime::tool;

struct Vault;

/// Does something.
#[tool]
async fn example(#[inject] #[arg(min = 1)] _vault: &Vault) {}

fn main() {}
