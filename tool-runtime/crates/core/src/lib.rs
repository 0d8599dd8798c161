//! The core of tool-runtime: tools, the registry, policies, the context and stores. It knows no
//! front end. Use it through the `tool-runtime` crate, which re-exports all of it.

// Each module imports only from those after it.

#[cfg(all(feature = "testing", not(target_family = "wasm")))]
pub mod testing;

mod registry;
pub use registry::{Call, Registry, RegistryBuilder, client_answer};

mod policy;
pub use policy::{CallInfo, Hook};

mod annotated;
#[doc(hidden)]
pub use annotated::support as __private;

mod tool;
pub use tool::{
    Address, BuildError, Definition, Example, Handler, Hints, IntoTool, Policy, RateLimit, Schema,
    Tool,
};

pub mod context;
pub use context::{
    Approver, Artifact, Caller, Cancellation, ConsentRequest, Decision, Progress, Scope,
    ToolContext,
};

pub mod audit;

pub mod store;
pub use store::Store;

mod arguments;
mod output;
pub use arguments::{Arguments, Input};
pub use output::{Actions, Content, Output, PromptMessage, Resource, Role, StateValue};

mod digest;
mod error;
mod fair_share;
mod future;
#[cfg(feature = "http-client")]
pub mod http_client;
mod limits;
pub mod platform;
mod rewrite;
pub mod secrets;
mod sync;
pub mod text;
#[cfg(feature = "text-files")]
pub mod text_file;
pub use error::{Effect, ErrorKind, Issue, ToolError};
pub use limits::Limits;
pub use platform::BoxFuture;

use tool_runtime_schema as schema;
pub use tool_runtime_schema::{Reading, json};

/// What `#[tool]` defines beside a function.
pub mod descriptor {
    pub use crate::annotated::{Descriptor, Signature};
}

/// For writing a front end: something that takes calls from outside and gives them to a
/// [`Registry`]. Ours use nothing of the core that yours cannot.
pub mod frontend {
    pub use crate::context::dialogue::{Dialogue, Transcript};
    pub use crate::context::form::Form;
    pub use crate::context::page::PageRequest;
    pub use crate::context::question::{Answer, Question, Respondent};
    pub use crate::error::PendingCall;
    pub use crate::fair_share::{FairShare, Share};
    pub use crate::registry::{Completable, InsufficientScope};
    pub use crate::store::updates::Updates;
}
