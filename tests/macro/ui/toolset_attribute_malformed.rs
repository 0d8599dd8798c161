use tool_runtime::toolset;

pub struct Vault;

#[toolset]
impl Vault {
    /// Does something.
    #[tool = "open"]
    async fn open(&self) {}
}

fn main() {}
