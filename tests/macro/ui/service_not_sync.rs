use tool_runtime::{discover, toolset};

pub struct Vault(pub std::cell::RefCell<u32>);

#[toolset]
impl Vault {
    /// Does something.
    #[tool]
    async fn open(&self) {}

    /// Does something else.
    #[tool]
    async fn shut(#[inject] _vault: &Vault) {}
}

fn main() {
    let _ = discover!().provide(Vault(0.into()));
}
