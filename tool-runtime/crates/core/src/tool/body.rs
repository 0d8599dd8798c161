//! The one interface through which every kind of tool runs.

use super::services::Services;
use crate::arguments::Arguments;
use crate::context::ToolContext;
use crate::error::{Issue, ToolError};
use crate::output::Output;
use crate::platform::BoxFuture;

/// What one run of a tool is given.
#[doc(hidden)]
pub struct Invocation<'a> {
    pub arguments: Arguments<'a>,
    pub services: &'a Services,
    /// Present unless the tool's [`ContextUse`] is `None`.
    pub context: Option<&'a mut ToolContext>,
}

/// What a tool does with its context. One that takes none is not given one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ContextUse {
    None,
    Read,
    Write,
}

pub(crate) trait Body: Send + Sync + 'static {
    fn run<'a>(&'a self, invocation: Invocation<'a>) -> BoxFuture<'a, Result<Output, ToolError>>;

    /// What the tool's Rust types refuse, found without running it. Asked before consent is, and
    /// to complete the list of faults when the schema refuses something.
    fn verify(&self, _arguments: Arguments<'_>) -> Vec<Issue> {
        Vec::new()
    }

    /// What completes its arguments. They are registered with it.
    fn completions(&self) -> &[super::Tool] {
        &[]
    }
}
