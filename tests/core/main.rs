//! The registry, the context, the policies and the stores.

#[macro_use]
mod support;

mod access;
mod context;
mod limits;
mod policy;
mod redaction;
mod registry;
mod resources;
mod results;
mod store;
