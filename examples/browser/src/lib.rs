//! One set of tools, in a web page and on its server. `docs/browser.md` shows how to run it.

pub mod definitions;

#[cfg(target_family = "wasm")]
mod client;
#[cfg(not(target_family = "wasm"))]
pub mod server;

use tool_runtime::{RegistryBuilder, discover};

/// The tools of whichever side this is compiled for.
pub fn tools() -> RegistryBuilder {
    discover!(crate, tools::calculator)
}
