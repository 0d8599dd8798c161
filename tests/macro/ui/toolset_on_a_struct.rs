use tool_runtime::toolset;

#[toolset]
pub struct Vault {}

fn main() {}
