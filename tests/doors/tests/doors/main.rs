//! The command line and the MCP server, tried from outside their process.

#![cfg(unix)]

mod cli;
mod consent;
mod fairness;
mod http;
mod http_guards;
mod interop;
mod replicas;
mod stdio;
mod stores;
mod support;
mod two_users;
