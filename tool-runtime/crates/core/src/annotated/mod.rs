//! What `#[tool]` and `discover!` expand to, and how that becomes a [`Tool`](crate::Tool).
//!
//! The macro writes data and one closure. All the logic is here, compiled once.

#![allow(missing_docs, reason = "only generated code names most of this")]

mod assemble;
mod call;
mod compile_time;
mod completion;
mod descriptor;
mod discovery;
mod flattened;
mod input_schema;
mod parameter;
mod result;

pub use compile_time::Signature;
pub use descriptor::Descriptor;

/// Not public API: the names that generated code uses.
pub mod support {
    pub use std::result::Result::{Err, Ok};
    pub use std::string::String;

    pub use inventory::submit;
    pub use tool_runtime_rules::{Hints, Policy, RateLimit};

    pub use super::call::{Implementation, Need, start};
    pub use super::compile_time::{Constant, End, Fallback, Literal, Probe, Signature};
    pub use super::completion::{Completion, complete, completer_needs};
    pub use super::descriptor::{Address, Contract, Descriptor, Example, Interface};
    pub use super::discovery::{Entry, discover};
    pub use super::parameter::{Parameter, Rule, TypeDefault};
    pub use super::result::{prompt_schema, result_schema};
}
