//! The server's side: it has the users.

use tool_runtime::tool;

use crate::definitions::{self, User};

/// Reads the directory, which here is two accounts.
#[tool(implements = definitions::get_user, server)]
pub async fn get_user(id: u32) -> Result<User, String> {
    let (name, email) = match id {
        1 => ("Support desk", "support@example.com"),
        2 => ("Billing team", "billing@example.com"),
        _ => return Err(format!("there is no user {id}")),
    };
    Ok(User {
        name: name.into(),
        email: email.into(),
    })
}
