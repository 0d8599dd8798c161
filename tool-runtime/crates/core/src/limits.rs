//! The bounds that every call is held to.

use std::fmt::Display;
use std::time::Duration;

use crate::error::{ErrorKind, ToolError};
use crate::schema::CheckLimits;

/// How much a call may cost. Past a limit it is refused, with the limit's name.
///
/// ```
/// let limits = tool_runtime::Limits { argument_bytes: 64 * 1024, ..Default::default() };
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Size of the arguments' text. 16 MiB by default.
    pub argument_bytes: usize,
    /// Levels of arrays and objects in the arguments. 64 by default, and never more than 256.
    pub nesting: usize,
    /// Size of the result. 16 MiB by default.
    pub result_bytes: usize,
    /// Issues listed in one error. 20 by default.
    pub issues: usize,
    /// Calls running or waiting at once, give or take one for each thread. 1,024 by default.
    ///
    /// Past this limit and the next, a user who holds less than an eighth of it is still served,
    /// up to twice the limit, so that no user can use it up for the rest.
    pub calls_in_flight: usize,
    /// Memory that the parsed arguments of those calls take together. 256 MiB by default.
    pub bytes_in_flight: usize,
    /// Time for a tool that declares no timeout of its own. 60 seconds by default.
    pub timeout: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            argument_bytes: 16 << 20,
            nesting: 64,
            result_bytes: 16 << 20,
            issues: 20,
            calls_in_flight: 1024,
            bytes_in_flight: 256 << 20,
            timeout: Duration::from_secs(60),
        }
    }
}

impl ToolError {
    /// The error for a call that went past the limit of this `name`. `what` says how.
    #[cold]
    pub fn limit_exceeded(what: &str, name: &str, limit: impl Display) -> Self {
        let message = format!("{what}: the limit `{name}` is {limit}");
        Self::new(ErrorKind::LimitExceeded, message)
    }
}

impl Limits {
    #[inline]
    pub(crate) fn of_checking(&self) -> CheckLimits {
        CheckLimits {
            nesting: self.nesting,
            issues: self.issues,
        }
    }
}
