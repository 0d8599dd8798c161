use tool_runtime::tool;

/// Adds.
#[tool]
async fn add() {}

mod other {
    /// Also adds.
    #[tool_runtime::tool(name = "add")]
    async fn plus() {}
}

fn main() {}
