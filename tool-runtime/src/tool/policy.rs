//! The rules that a tool declares for its calls.

use std::time::Duration;

/// How a tool's calls are run. The default asks for nothing and costs nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Policy {
    /// Ask for consent before each call.
    pub confirm: bool,
    /// Replaces [`Limits::timeout`](crate::Limits::timeout).
    pub timeout: Option<Duration>,
    /// Further attempts after a transient error. Only for read-only or idempotent tools.
    pub retries: u32,
    /// How often the tool may run in this process, for all users together.
    pub rate_limit: Option<RateLimit>,
    /// How often it may run in this process for each user.
    pub rate_limit_per_user: Option<RateLimit>,
    /// How long a result is reused for the same user and arguments. Only for read-only tools.
    pub cache: Option<Duration>,
    /// Run on a thread of its own, so that heavy or blocking work holds up no other call.
    pub blocking: bool,
}

/// At most `calls` in any stretch of `per`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RateLimit {
    /// How many calls.
    pub calls: u32,
    /// In how long.
    pub per: Duration,
}
