//! Tools for AI agents, from plain async functions.
//!
//! [`#[tool]`](macro@tool) publishes a function's signature as a JSON Schema, and a [`Registry`] holds
//! every call to that schema before the function runs.
//!
//! ```
//! use tool_runtime::{discover, tool};
//!
//! /// Converts a temperature to Fahrenheit.
//! #[tool(read_only)]
//! async fn to_fahrenheit(#[arg(min = -273.15)] celsius: f64) -> f64 {
//!     celsius * 1.8 + 32.0
//! }
//!
//! #[tokio::main(flavor = "current_thread")]
//! async fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     let registry = discover!().build()?;
//!     let output = registry.call("to_fahrenheit", r#"{"celsius": "100"}"#).await?;
//!     assert_eq!(output.json(), "212.0");
//!     assert!(registry.call("to_fahrenheit", r#"{"celsius": -300}"#).await.is_err());
//!     Ok(())
//! }
//! ```
//!
//! | To | Use | Feature |
//! |---|---|---|
//! | Make tools of a type's methods | [`#[toolset]`](macro@toolset) | |
//! | Offer resources and prompts | [`#[resource]`](macro@resource), [`#[prompt]`](macro@prompt) | |
//! | Keep state, ask for consent or a form, report progress | [`ToolContext`], [`Policy`] | |
//! | Keep that state in a database | [`Store`] | `sqlite`, `postgres` |
//! | See who ran what, and who consented | [`audit`] | `sqlite`, `postgres` |
//! | Keep keys out of files that a model reads, and out of errors | [`secrets`] | |
//! | Run an agent loop on any model provider | [`providers`] | `streams`, to stream |
//! | Get a command line and an MCP server | `cli::main` | `cli` |
//! | Serve MCP over HTTP, or import other servers' tools | `mcp` | `mcp-http`, `mcp-client` |
//! | Catch a change that would break callers | `snapshot` | `cli` or `testing` |
//! | Accept an OAuth issuer's tokens | `mcp::OAuth` | `oauth` |
//! | Hand the tools to a rig agent | `rig` | `rig` |
//! | Write a front end of your own | [`frontend`] | |
//! | Run in a browser | `wasm`, [`typescript`] | `wasm` |
//!
//! Natively, a tool that waits needs a Tokio runtime with its timer on.

#[cfg(feature = "cli")]
pub mod cli;
#[cfg(feature = "rig")]
pub mod rig;
#[cfg(feature = "_snapshot")]
pub mod snapshot;
#[cfg(all(feature = "wasm", target_family = "wasm"))]
pub mod wasm;

#[doc(inline)]
pub use tool_runtime_core::*;
#[doc = include_str!("prompt.md")]
pub use tool_runtime_macros::prompt;
#[doc = include_str!("resource.md")]
pub use tool_runtime_macros::resource;
#[doc = include_str!("tool.md")]
pub use tool_runtime_macros::tool;
#[doc = include_str!("toolset.md")]
pub use tool_runtime_macros::toolset;
#[cfg(any(feature = "cli", feature = "mcp-client", feature = "mcp-http"))]
#[doc(inline)]
pub use tool_runtime_mcp as mcp;
#[doc(inline)]
pub use tool_runtime_providers::{self as providers, typescript};
