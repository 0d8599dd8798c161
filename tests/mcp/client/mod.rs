//! Importing other servers' tools.

mod config;
mod import;
