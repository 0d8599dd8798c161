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
pub struct Call<'a>(
    // Boxed, since a call is moved several times on its way to its tool.
    pub(super) Box<Parts<'a>>,
);

pub(super) struct Parts<'a> {
    pub(super) name: Cow<'a, str>,
    pub(super) target: Target,
    pub(super) arguments: Input<'a>,
    pub(super) id: Option<String>,
    pub(super) caller: Caller,
    pub(super) idempotency_key: Option<String>,
    pub(super) cancellation: Option<Cancellation>,
    pub(super) progress: Option<ProgressSink>,
    /// What the client made of the call, if it was handed to one.
    pub(super) client_result: Option<Box<Result<Output, ToolError>>>,
}

impl<'a> Call<'a> {
    /// A call by the default caller, who has no approver.
    #[inline]
    pub fn new(name: impl Into<Cow<'a, str>>, arguments: impl Into<Input<'a>>) -> Self {
        Self::of(Target::Tool, name, arguments)
    }

    #[inline(always)]
    pub(super) fn of(
        target: Target,
        name: impl Into<Cow<'a, str>>,
        arguments: impl Into<Input<'a>>,
    ) -> Self {
        // Allocated first, so that the parts are built in place.
        let place = Box::new_uninit();
        let parts = Parts {
            name: name.into(),
            target,
            arguments: arguments.into(),
            id: None,
            caller: Caller::new(),
            idempotency_key: None,
            cancellation: None,
            progress: None,
            client_result: None,
        };
        Self(Box::write(place, parts))
    }

    /// The id that the model or client gave the call.
    #[inline]
    pub fn id(mut self, id: impl Into<String>) -> Self {
        self.0.id = Some(id.into());
        self
    }

    /// Who is calling, and who is asked for consent.
    #[inline]
    pub fn caller(mut self, caller: Caller) -> Self {
        self.0.caller = caller;
        self
    }

    /// Runs the tool at most once for this key; a repeat gets the stored result. Never use a
    /// provider's call id, which can repeat.
    #[inline]
    pub fn idempotency_key(mut self, key: impl Into<String>) -> Self {
        self.0.idempotency_key = Some(key.into());
        self
    }

    /// A signal that ends the call early.
    #[inline]
    pub fn cancellation(mut self, cancellation: Cancellation) -> Self {
        self.0.cancellation = Some(cancellation);
        self
    }

    /// Receives the tool's progress reports.
    #[inline]
    pub fn progress(mut self, report: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        self.0.progress = Some(Arc::new(report));
        self
    }
}
