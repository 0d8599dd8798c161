//! What a server is, before it is put on a transport.

use std::time::Duration;

use tool_runtime_core::{Caller, Registry};

/// An MCP server for a registry's tools, resources and prompts, ready to be put on a transport.
///
/// It speaks revision 2026-07-28 and the four before it, and follows the registry as tools are
/// registered and unregistered.
#[derive(Clone)]
#[must_use]
pub struct Server {
    pub(super) registry: Registry,
    pub(super) name: String,
    pub(super) version: String,
    pub(super) instructions: Option<String>,
    pub(super) caller: Caller,
    pub(super) page_size: usize,
    pub(super) drain_time: Duration,
}

impl Server {
    /// A server with default settings.
    pub fn new(registry: Registry) -> Self {
        Self {
            instructions: registry.instructions().map(Into::into),
            registry,
            name: "tool-runtime".into(),
            version: env!("CARGO_PKG_VERSION").into(),
            caller: Caller::new(),
            // Some clients read only the first page, so one page should nearly always do.
            page_size: 1000,
            // Inside the 30 seconds that orchestrators usually leave between SIGTERM and SIGKILL.
            drain_time: Duration::from_secs(25),
        }
    }

    /// Sets the name and version that clients display.
    pub fn named(mut self, name: impl Into<String>, version: impl Into<String>) -> Self {
        (self.name, self.version) = (name.into(), version.into());
        self
    }

    /// Sets advice for the model on using these tools together, in place of the registry's.
    pub fn instructions(mut self, text: impl Into<String>) -> Self {
        self.instructions = Some(text.into());
        self
    }

    /// Sets whom calls are made for, where authentication and the request do not say.
    ///
    /// If it has an approver, that is asked for consent instead of the client. On stdio it has
    /// every scope, unless it names some. An authenticated user never gets its scopes.
    pub fn caller(mut self, caller: Caller) -> Self {
        self.caller = caller;
        self
    }

    /// Sets how many entries one page of a list holds. 1,000 by default.
    pub fn page_size(mut self, entries: usize) -> Self {
        self.page_size = entries.max(1);
        self
    }

    /// Sets how long running calls may go on at shutdown before they are cancelled. 25 seconds by
    /// default.
    pub fn drain_time(mut self, time: Duration) -> Self {
        self.drain_time = time;
        self
    }
}
