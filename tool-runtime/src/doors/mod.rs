//! The ways in. A door only translates; every call goes through the registry.

#[cfg(feature = "cli")]
pub mod cli;
pub mod mcp;
#[cfg(feature = "cli")]
mod streams;
