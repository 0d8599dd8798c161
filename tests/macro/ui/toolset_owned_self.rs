use tool_runtime::toolset;

pub struct Vault;

#[toolset]
impl Vault {
    /// Does something.
    #[tool]
    async fn open(self) {}
}

fn main() {}
