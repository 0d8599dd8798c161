//! The protocol, for every revision and both transports.
//!
//! A transport hands each message to [`Dispatcher::receive`] together with the [`Peer`] that sent
//! it, then writes the [`Reply`] and whatever turns up in the peer's outbox.

mod call;
mod changes;
mod dispatch;
mod elicitation;
mod fault;
mod listing;
mod outline;
mod peer;
mod relay;
mod reply;
mod request;
mod revision;
mod tokens;

use std::time::Duration;

pub(super) use dispatch::{Dispatcher, Outcome};
#[cfg(feature = "cli")]
pub(super) use outline::Outline;
pub(super) use peer::Peer;
#[cfg(feature = "mcp-http")]
pub(super) use {
    fault::{Fault, FaultKind},
    peer::Handshake,
    reply::Reply,
    request::Request,
    revision::Revision,
};

use crate::context::Caller;
use crate::registry::Registry;

/// An MCP server for a registry's tools, ready to be put on a transport.
///
/// It speaks revision 2026-07-28 and the four before it, and follows the registry as tools are
/// registered and unregistered.
#[derive(Clone)]
#[must_use]
pub struct Server {
    registry: Registry,
    name: String,
    version: String,
    instructions: Option<String>,
    caller: Caller,
    page_size: usize,
    drain_time: Duration,
}

impl Server {
    /// A server with default settings.
    pub fn new(registry: Registry) -> Self {
        Self {
            registry,
            name: env!("CARGO_PKG_NAME").into(),
            version: env!("CARGO_PKG_VERSION").into(),
            instructions: None,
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

    /// Sets advice for the model on using these tools together.
    pub fn instructions(mut self, text: impl Into<String>) -> Self {
        self.instructions = Some(text.into());
        self
    }

    /// Sets whom calls are made for, where authentication and the request do not say.
    ///
    /// If it has an approver, that is asked for consent instead of the client.
    pub fn caller(mut self, caller: Caller) -> Self {
        self.caller = caller;
        self
    }

    /// Sets how many tools one `tools/list` page holds. 1,000 by default.
    pub fn page_size(mut self, tools: usize) -> Self {
        self.page_size = tools.max(1);
        self
    }

    /// Sets how long running calls may go on at shutdown before they are cancelled. 25 seconds by
    /// default.
    pub fn drain_time(mut self, time: Duration) -> Self {
        self.drain_time = time;
        self
    }
}

/// 128 random bits, in hexadecimal.
pub(crate) fn unguessable() -> String {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("the operating system provides random numbers");
    format!("{:032x}", u128::from_ne_bytes(bytes))
}
