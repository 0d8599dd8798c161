//! Tools for AI agents, from plain async functions.

// A call's stations, from the doors inward. Each imports only from those after it.

// Doors

// Registry

// Policies

// Annotated functions

// Tools

// Context and stores
pub mod context;
pub mod store;
pub use context::{
    Approver, Artifact, Caller, Cancellation, ConsentRequest, Decision, Progress, Scope,
    ToolContext,
};
pub use store::Store;

// Arguments and results
mod output;
pub use output::{Actions, Content, Output, Resource, StateValue};

mod error;
mod json;
mod limits;
mod platform;
pub use error::{ErrorKind, Issue, ToolError};
pub use limits::Limits;
pub use platform::{BoxFuture, MaybeSend};
