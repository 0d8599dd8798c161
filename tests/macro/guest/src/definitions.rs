//! Definitions for another crate to implement.

use runtime::{tool, ToolError};

/// Looks a user's name up.
#[tool(crate = runtime, rename_all = "camelCase", read_only, tags("users"))]
pub async fn get_user(
    /// The user's number.
    #[arg(min = 1)]
    user_id: u32,
    #[arg(default = "Dr")] title: &str,
) -> Result<String, ToolError>;

/// Erases a user.
#[tool(crate = runtime, confirm, destructive)]
pub async fn erase_user(user_id: u32) -> bool;

/// Shows a notification, and says for how many seconds.
#[tool(crate = runtime, rate_limit = "3/h")]
pub async fn notify(#[arg(max_len = 20)] title: String, seconds: Option<u8>) -> u8;
