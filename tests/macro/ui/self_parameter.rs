use tool_runtime::tool;

pub struct Vault;

impl Vault {
    /// Does something.
    #[tool]
    async fn balance(&self) {}
}

fn main() {}
