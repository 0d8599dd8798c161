//! The context, the stores and the policies, through the public API.

#[macro_use]
mod support;

mod artifacts;
mod memory;
mod records;
mod state;
