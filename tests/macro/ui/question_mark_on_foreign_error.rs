use tool_runtime::{ToolError, tool};

/// Does something.
#[tool]
async fn example(text: &str) -> Result<u32, ToolError> {
    Ok(text.parse::<u32>()?)
}

fn main() {}
