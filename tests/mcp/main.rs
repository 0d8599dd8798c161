//! The MCP server and client.

#![cfg(unix)]

mod client;
mod server;
mod support;
