//! The protocol, for every revision and both transports.
//!
//! A transport hands each message to [`Dispatcher::receive`] together with the [`Peer`] that sent
//! it, then writes the [`Reply`] and whatever turns up in the peer's outbox.

mod call;
mod callee;
mod changes;
mod completion;
mod dispatch;
mod elicitation;
mod expiry;
mod fault;
mod handshake;
mod id;
mod id_scanner;
mod introduction;
mod legacy_user;
mod listing;
mod peer;
mod progress;
mod relay;
mod reply;
mod request;
mod revision;
mod routes;
mod settings;
mod snapshot;
mod state;
mod subscriptions;
mod tokens;
mod write;

pub use expiry::ValidUntil;
#[cfg(feature = "stdio")]
pub(super) use id_scanner::IdScanner;
pub(super) use peer::Peer;
pub(super) use reply::Outcome;
pub use settings::Server;
pub(super) use state::Dispatcher;
#[cfg(feature = "http")]
pub(super) use {
    fault::{Fault, FaultKind},
    handshake::Handshake,
    reply::Reply,
    request::Request,
    revision::Revision,
    tokens::unguessable,
};
