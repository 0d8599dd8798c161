//! Notes that outlive the program, when it is built with the `sqlite` feature.
//!
//! ```text
//! notes call add_note '{"text": "Renew the domain in March"}'
//! notes call find_notes '{"query": "domains"}'
//! notes store list --values
//! ```

use tool_runtime::{ToolContext, ToolError, discover, tool};

/// Keeps a note for the user.
#[tool]
async fn add_note(text: String, ctx: &mut ToolContext) -> Result<String, ToolError> {
    ctx.state_mut()
        .update("notes_added", |count: u64| count + 1)?;
    ctx.memory_mut().add(text)
}

/// Finds the user's notes, best match first.
#[tool(read_only)]
async fn find_notes(query: &str, ctx: &ToolContext) -> Result<Vec<String>, ToolError> {
    let notes = ctx.memory().search(query, 10).await?;
    Ok(notes.into_iter().map(|note| note.text).collect())
}

fn main() -> std::process::ExitCode {
    tool_runtime::cli::main(discover!())
}
