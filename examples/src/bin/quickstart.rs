//! Two tools, a command line and an MCP server.
//!
//! ```sh
//! cargo run -p tool-runtime-examples --bin quickstart -- call split_bill '{"cents": 10000, "people": 3}'
//! ```

use tool_runtime::tool;

/// Splits a bill so that the shares add up exactly.
#[tool(read_only)]
async fn split_bill(
    /// The bill, in cents.
    cents: u32,
    /// How many people share it.
    #[arg(min = 1, max = 100)]
    people: u32,
) -> Vec<u32> {
    let share = |person| cents / people + u32::from(person < cents % people);
    (0..people).map(share).collect()
}

/// Deletes a file.
#[tool(destructive)]
async fn delete_file(
    /// The file's path.
    path: &str,
) -> std::io::Result<String> {
    std::fs::remove_file(path)?;
    Ok(format!("deleted {path}"))
}

fn main() -> std::process::ExitCode {
    tool_runtime::cli::main(tool_runtime::discover!())
}
