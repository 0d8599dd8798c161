//! A tool: what it declares, and the code behind it.

mod address;
mod assembled;
mod body;
mod build_error;
mod definition;
mod handler;
mod services;
mod standalone;

pub use address::Address;
pub use assembled::{IntoTool, Tool};
pub(crate) use assembled::{Parts, Schemas};
pub use body::Invocation;
pub(crate) use body::{Body, ContextUse};
pub use build_error::BuildError;
pub use definition::{Definition, Example};
pub use handler::Handler;
pub use services::{Need, Service, Services};
pub use standalone::Schema;
pub use tool_runtime_rules::{Hints, Policy, RateLimit};
