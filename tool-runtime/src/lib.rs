//! Tools for AI agents, from plain async functions.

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
pub use output::{Actions, Content, Output, Resource, StateValue};
mod schema;
pub use arguments::{Arguments, Input};
pub use schema::Reading;

mod error;
mod json;
mod limits;
mod pending;
mod platform;
pub use error::{ErrorKind, Issue, ToolError};
pub use limits::Limits;
pub use pending::PendingCall;
pub use platform::{BoxFuture, MaybeSend};
