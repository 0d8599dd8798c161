//! The rules that a tool declares for its calls.

use std::time::Duration;

/// How a tool's calls are run. The default asks for nothing and costs nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Policy {
    /// Ask for consent before each call.
    pub confirm: bool,
    /// Replaces the registry's `Limits::timeout`.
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
    /// Put every call on the audit trail, and not only those that ask for consent or are refused.
    pub audit: bool,
}

/// At most `calls` in any stretch of `per`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RateLimit {
    /// How many calls.
    pub calls: u32,
    /// In how long.
    pub per: Duration,
}

/// What a tool says that it does to the world. `None` says nothing, so hosts assume the worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Hints {
    /// Whether it changes nothing.
    pub read_only: Option<bool>,
    /// Whether repeating a call changes nothing more.
    pub idempotent: Option<bool>,
    /// Whether it may do what cannot be undone.
    pub destructive: Option<bool>,
    /// Whether it reaches things outside a closed domain, as a web search does.
    pub open_world: Option<bool>,
}

impl Hints {
    /// The default, for constants.
    pub const NONE: Self = Self {
        read_only: None,
        idempotent: None,
        destructive: None,
        open_world: None,
    };
}

/// An option that a tool cannot have, given its others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Conflict {
    /// The option of `#[tool]` that is at fault.
    pub option: &'static str,
    /// The rule that is broken.
    pub rule: &'static str,
    /// What the author of a `#[tool]` can do about it.
    pub advice: &'static str,
}

impl Policy {
    /// The default, for constants.
    pub const NONE: Self = Self {
        confirm: false,
        timeout: None,
        retries: 0,
        rate_limit: None,
        rate_limit_per_user: None,
        cache: None,
        blocking: false,
        audit: false,
    };

    /// What a tool with these hints cannot have.
    pub fn conflicts(&self, hints: Hints) -> impl Iterator<Item = Conflict> + use<> {
        let [read_only, idempotent, destructive] =
            [hints.read_only, hints.idempotent, hints.destructive].map(|hint| hint == Some(true));
        let rates = [self.rate_limit, self.rate_limit_per_user];
        [
            (destructive && read_only).then_some(Conflict {
                option: "destructive",
                rule: "it cannot be both read-only and destructive",
                advice: "a `read_only` tool cannot be `destructive`; remove one of them",
            }),
            (self.retries > 0 && !read_only && !idempotent).then_some(Conflict {
                option: "retries",
                rule: "only a read-only or idempotent tool may have retries",
                advice: "a retry could repeat this tool's effect; mark it `read_only` or `idempotent` if that is safe, or remove `retries`",
            }),
            (self.cache.is_some() && !read_only).then_some(Conflict {
                option: "cache",
                rule: "only a read-only tool may have a cache",
                advice: "a cached call does not run, so its effect would be lost; mark the tool `read_only` if it has none, or remove `cache`",
            }),
            (rates.iter().flatten().any(|rate| rate.calls == 0)).then_some(Conflict {
                option: "rate_limit",
                rule: "its rate limit must allow at least one call",
                advice: "allow at least one call",
            }),
        ]
        .into_iter()
        .flatten()
    }
}
