//! A request to run one tool.

use std::borrow::Cow;
use std::sync::Arc;

use super::resources::Target;
use crate::arguments::Input;
use crate::context::{Caller, Cancellation, Progress, ProgressSink};
use crate::error::ToolError;
use crate::output::Output;

/// A tool's name and arguments, with who is asking and how. Give it to
/// [`Registry::run`](crate::Registry::run).
#[must_use]
pub struct Call<'a> {
    pub(crate) name: Cow<'a, str>,
    pub(super) target: Target,
    pub(crate) arguments: Input<'a>,
    pub(crate) id: Option<String>,
    pub(crate) caller: Caller,
    pub(crate) idempotency_key: Option<String>,
    pub(crate) cancellation: Option<Cancellation>,
    pub(crate) progress: Option<ProgressSink>,
    /// What the client made of the call, if it was handed to one.
    pub(super) client_result: Option<Box<Result<Output, ToolError>>>,
}

impl<'a> Call<'a> {
    /// A call by the default caller, who has no approver.
    #[inline]
    pub fn new(name: impl Into<Cow<'a, str>>, arguments: impl Into<Input<'a>>) -> Self {
        Self {
            name: name.into(),
            target: Target::Tool,
            arguments: arguments.into(),
            id: None,
            caller: Caller::new(),
            idempotency_key: None,
            cancellation: None,
            progress: None,
            client_result: None,
        }
    }

    /// The id that the model or client gave the call.
    pub fn id(mut self, id: impl Into<String>) -> Self {
        self.id = Some(id.into());
        self
    }

    /// Who is calling, and who is asked for consent.
    pub fn caller(mut self, caller: Caller) -> Self {
        self.caller = caller;
        self
    }

    /// Runs the tool at most once for this key; a repeat gets the stored result. Never use a
    /// provider's call id, which can repeat.
    pub fn idempotency_key(mut self, key: impl Into<String>) -> Self {
        self.idempotency_key = Some(key.into());
        self
    }

    /// A signal that ends the call early.
    pub fn cancellation(mut self, cancellation: Cancellation) -> Self {
        self.cancellation = Some(cancellation);
        self
    }

    /// Receives the tool's progress reports.
    pub fn progress(mut self, report: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        self.progress = Some(Arc::new(report));
        self
    }
}
