use tool_runtime::toolset;

pub struct Vault;

#[toolset]
impl Vault {
    /// Does something.
    #[tool]
    #[prompt]
    async fn open(&self) {}
}

fn main() {}
