//! The Model Context Protocol: a server on stdio (feature `cli`) and Streamable HTTP (`mcp-http`),
//! and a client that imports other servers' tools (`mcp-client`).

#[cfg(feature = "mcp-client")]
pub mod client;
#[cfg(feature = "_mcp-server")]
mod declaration;
#[cfg(feature = "mcp-http")]
mod http;
#[cfg(feature = "_mcp-server")]
mod server;
#[cfg(feature = "_mcp-server")]
mod signal;
#[cfg(feature = "cli")]
mod stdio;

#[cfg(feature = "_mcp-server")]
pub(crate) use declaration::Declaration;
#[cfg(feature = "mcp-http")]
pub use http::{Authenticator, BearerTokens, Http, InvalidToken, Rejection};
#[cfg(feature = "_mcp-server")]
pub use {server::Server, signal::stop_signal};
