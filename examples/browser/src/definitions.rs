//! What both sides agree on. In a larger program this would be a crate of its own.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tool_runtime::tool;

/// An account.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct User {
    /// The name to show.
    pub name: String,
    /// Where to write.
    #[schemars(email)]
    pub email: String,
}

/// What the server's API sends with an error status.
#[derive(Serialize, Deserialize)]
pub struct Refusal {
    /// Words fit to show.
    pub reason: String,
}

/// Looks a user up.
#[tool(read_only, timeout = "5s")]
pub async fn get_user(
    /// The user's number.
    #[arg(min = 1)]
    id: u32,
) -> User;

/// Shows a notification on the user's desktop. Fails if they have not allowed that.
#[tool(rate_limit = "10/min")]
pub async fn show_notification(
    #[arg(min_len = 1, max_len = 60)] title: &str,
    #[arg(max_len = 200, default = "")] body: &str,
);
