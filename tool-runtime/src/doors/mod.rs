//! The ways in. A door only translates; every call goes through the registry.

#[cfg(feature = "cli")]
pub mod cli;
pub mod mcp;
pub mod providers;
#[cfg(feature = "rig")]
pub mod rig;
#[cfg(feature = "cli")]
mod streams;
pub mod typescript;
#[cfg(all(feature = "wasm", target_family = "wasm"))]
pub mod wasm;
