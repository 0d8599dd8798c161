//! Importing other servers' tools.

mod config;
mod follow;
mod import;
mod oddities;
mod outages;
