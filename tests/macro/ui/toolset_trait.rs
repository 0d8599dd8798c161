use tool_runtime::toolset;

pub struct Vault;

pub trait Open {
    fn open(&self) -> impl Future<Output = ()>;
}

#[toolset]
impl Open for Vault {
    /// Does something.
    #[tool]
    async fn open(&self) {}
}

fn main() {}
