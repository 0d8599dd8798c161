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
//! | Keep state, ask for consent, report progress | [`ToolContext`], [`Policy`] | |
//! | Keep that state in a database | [`Store`] | `sqlite`, `postgres` |
//! | Keep keys out of files that a model reads, and out of errors | [`secrets`] | |
//! | Run an agent loop on any model provider | [`providers`] | |
//! | Get a command line and an MCP server | `cli::main` | `cli` |
//! | Serve MCP over HTTP, or import other servers' tools | [`mcp`] | `mcp-http`, `mcp-client` |
//! | Hand the tools to a rig agent | `rig` | `rig` |
//! | Run in a browser | `wasm`, [`typescript`] | `wasm` |
//!
//! Natively, a tool that waits needs a Tokio runtime with its timer on.

// A call's stations, from the doors inward. Each imports only from those after it.

// Doors
mod doors;
#[cfg(feature = "cli")]
pub use doors::cli;
pub use doors::mcp;
pub use doors::providers;
#[cfg(feature = "rig")]
pub use doors::rig;
pub use doors::typescript;
#[cfg(all(feature = "wasm", target_family = "wasm"))]
pub use doors::wasm;

// Registry
mod registry;
pub use registry::{Call, Registry, RegistryBuilder, client_answer};

// Policies
mod policy;
pub use policy::{CallInfo, Hook};

// Annotated functions
mod annotated;
#[doc(hidden)]
pub use annotated::support as __private;
pub use annotated::{Descriptor, Signature};
#[doc = include_str!("annotated/tool.md")]
pub use tool_runtime_macros::tool;

// Tools
mod tool;
pub use tool::{
    BuildError, Definition, Example, Handler, IntoTool, Policy, RateLimit, Schema, Tool,
};

// Context and stores
pub mod context;
pub mod store;
pub use context::{
    Approver, Artifact, Caller, Cancellation, ConsentRequest, Decision, Progress, Scope,
    ToolContext,
};
pub use store::Store;

// Arguments and results
mod arguments;
mod output;
mod schema;
pub use arguments::{Arguments, Input};
pub use output::{Actions, Content, Output, Resource, StateValue};
pub use schema::Reading;

mod digest;
mod error;
mod fair_share;
mod future;
#[cfg(feature = "http-client")]
pub mod http_client;
mod json;
mod limits;
mod platform;
pub mod secrets;
pub mod text;
pub use error::{Effect, ErrorKind, Issue, PendingCall, ToolError};
pub use fair_share::{FairShare, Share};
pub use limits::Limits;
pub use platform::{BoxFuture, MaybeSend};
