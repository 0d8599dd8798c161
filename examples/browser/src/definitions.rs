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

/// Looks a user up.
#[tool(read_only, timeout = "5s")]
pub async fn get_user(
    /// The user's number.
    #[arg(min = 1)]
    id: u32,
) -> User;

/// What became of a notification.
#[derive(Serialize, JsonSchema)]
pub struct Notified {
    /// False if the user has not allowed notifications.
    pub shown: bool,
}

/// Shows a notification on the user's desktop.
#[tool(rate_limit = "10/min")]
pub async fn show_notification(
    #[arg(min_len = 1, max_len = 60)] title: &str,
    #[arg(max_len = 200, default = "")] body: &str,
) -> Notified;
