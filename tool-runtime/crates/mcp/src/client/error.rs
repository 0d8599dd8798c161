//! Why tools could not be imported.

use std::fmt;
use std::path::Path;

use super::names;

/// A file that could not be read, a server that could not be reached, or a tool that was left out.
///
/// Its text holds no header, address or environment value of the server.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ImportError {
    subject: String,
    /// What the names of the server's tools start with.
    prefix: Option<String>,
    reason: String,
}

impl ImportError {
    pub(super) fn of_file(path: &Path, reason: String) -> Self {
        Self {
            subject: path.display().to_string(),
            prefix: None,
            reason,
        }
    }

    pub(super) fn of_server(server: &str, tool: Option<&str>, reason: String) -> Self {
        let subject = match tool {
            Some(tool) => format!("tool {tool:?} of server {server:?}"),
            None => format!("server {server:?}"),
        };
        Self {
            subject,
            prefix: Some(names::prefix(server)),
            reason,
        }
    }

    /// Whether this failure could be why there is no tool named `tool`.
    pub fn may_concern(&self, tool: &str) -> bool {
        self.prefix
            .as_ref()
            .is_none_or(|prefix| tool.starts_with(prefix))
    }
}

impl fmt::Display for ImportError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cannot import {}: {}", self.subject, self.reason)
    }
}

impl std::error::Error for ImportError {}
