use tool_runtime::toolset;

pub struct Vault;

#[toolset]
impl Vault {
    /// Does something.
    #[tool]
    async fn open(&self) {
        let _shared = std::rc::Rc::new(1);
        async {}.await;
    }
}

fn main() {}
