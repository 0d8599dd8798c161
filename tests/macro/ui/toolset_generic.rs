use tool_runtime::toolset;

pub struct Vault<T>(pub T);

#[toolset]
impl<T> Vault<T> {
    /// Does something.
    #[tool]
    async fn open(&self, _key: T) {}
}

fn main() {}
