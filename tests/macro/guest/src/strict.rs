//! Every option and kind of parameter, for the lints to look at.

use runtime::{tool, ToolContext, ToolError};

/// A service.
#[derive(Debug)]
pub struct Greeting(pub &'static str);

/// Greets someone.
///
/// # Errors
/// Never.
#[tool(
    crate = runtime,
    rename_all = "camelCase",
    tags("social"),
    similes("say hello"),
    example(input = {"firstName": "Ada"}, output = "Hello, Ada!", explanation = "The usual."),
    read_only,
    timeout = "5s",
    retries = 2,
    rate_limit = "1000000/min",
    cache = "1s"
)]
pub async fn greet(
    /// Who to greet.
    #[arg(min_len = 1, max_len = 40, pattern = "^[A-Z]")]
    first_name: &str,
    #[arg(min = 1, max = 1_000_000, default = 1)] marks: usize,
    #[inject] greeting: Option<&Greeting>,
    _context: &ToolContext,
) -> Result<String, ToolError> {
    let greeting = greeting.map_or("Hello", |greeting| greeting.0);
    Ok(format!("{greeting}, {first_name}{}", "!".repeat(marks)))
}

/// A module inside the one that is named.
pub mod nested {
    /// Halves a number.
    #[runtime::tool(crate = runtime)]
    async fn halve(#[arg(min = -0.5, default = 3)] number: f64) -> f64 {
        number / 2.0
    }
}
