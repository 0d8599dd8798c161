//! The Model Context Protocol: a server on stdio (feature `cli`) and Streamable HTTP (`mcp-http`),
//! and a client that imports other servers' tools (`mcp-client`).

#[cfg(feature = "client")]
pub mod client;
#[cfg(feature = "server")]
mod declaration;
#[cfg(feature = "http")]
mod http;
#[cfg(feature = "server")]
mod server;
#[cfg(feature = "server")]
mod signal;
#[cfg(feature = "stdio")]
mod stdio;
#[cfg(feature = "stdio")]
mod streams;

#[cfg(feature = "server")]
pub use declaration::Declaration;
#[cfg(feature = "http")]
pub use http::{Authenticator, BearerTokens, Http, InvalidToken, Rejection};
#[cfg(feature = "oauth")]
pub use http::{Claims, OAuth};
#[cfg(feature = "stdio")]
pub use streams::reserve_output;
#[cfg(feature = "server")]
pub use {
    server::{Server, ValidUntil},
    signal::stop_signal,
};
