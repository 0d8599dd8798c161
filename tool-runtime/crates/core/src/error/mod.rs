//! Why a call failed, in words that a model can act on.

mod chain;
mod foreign;
#[cfg(all(feature = "wasm", target_family = "wasm"))]
mod javascript;
mod pending;
mod secrets;

use std::error::Error;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use crate::schema::Issue;
pub(crate) use crate::schema::wording::{excerpt, nearest};
#[cfg(feature = "http-client")]
pub(crate) use chain::links;
pub use pending::PendingCall;

/// A failed call.
///
/// Its `Display` text and its JSON are written for the model. The cause, which may hold things
/// that only an operator should see, is reachable through [`Error::source`] alone.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ToolError(Box<Details>);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Details {
    kind: ErrorKind,
    message: String,
    #[serde(default)]
    issues: Vec<Issue>,
    #[serde(default)]
    effect: Effect,
    /// Whether `effect` was stated for the call in progress, rather than left out or settled for
    /// another call that this one made.
    #[serde(skip)]
    states_effect: bool,
    #[serde(skip)]
    transient: bool,
    #[serde(skip)]
    retry_after: Option<Duration>,
    #[serde(skip)]
    source: Option<Arc<dyn Error + Send + Sync>>,
    #[serde(skip)]
    pending: Option<PendingCall>,
}

/// What sort of failure a [`ToolError`] is. In JSON it is spelled in snake case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorKind {
    /// No tool has that name, or it is not configured.
    UnknownTool,
    /// There is no such resource or prompt, or nothing at that URI.
    NotFound,
    /// The arguments were refused.
    InvalidArguments,
    /// The call went past one of the [`Limits`](crate::Limits).
    LimitExceeded,
    /// The tool ran and returned an error.
    Failed,
    /// The tool panicked.
    Panicked,
    /// The result cannot be JSON, or breaks the tool's output schema.
    InvalidResult,
    /// The tool ran out of time.
    Timeout,
    /// The caller cancelled the call.
    Cancelled,
    /// Consent was not given, the user declined a form, or a hook refused the call.
    Denied,
    /// The tool has a form or a page for the user, and nobody can be asked.
    CannotAsk,
    /// What the user filled in breaks the rules of the type that was asked for.
    InvalidAnswer,
    /// Too many calls; see [`ToolError::retry_delay`].
    RateLimited,
    /// Another call changed the same state or used the same idempotency key.
    Conflict,
    /// The call was cut off, and its side effect may or may not have happened.
    OutcomeUnknown,
    /// The store could not be read or written.
    Store,
    /// Only the client can run the tool; see [`ToolError::pending_call`].
    Pending,
}

/// What a failed call did to the world. In JSON it is spelled in lower case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    /// Nothing happened, so the call may be repeated and its idempotency key is free.
    Nothing,
    /// It had its effect, and something failed afterwards.
    Done,
    /// It may have had none, some or all of its effect.
    #[default]
    Unknown,
}

impl ToolError {
    /// An error of any kind.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.into(),
            issues: Vec::new(),
            effect: Effect::Unknown,
            states_effect: false,
            transient: false,
            retry_after: None,
            source: None,
            pending: None,
        }))
    }

    /// The tool could not do its job.
    pub fn failed(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Failed, message)
    }

    /// There is no such thing. From a resource, MCP clients get it as "resource not found".
    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::NotFound, message)
    }

    /// Refuses one argument for a reason that a schema cannot state. `path` is a JSON pointer.
    pub fn invalid_argument(path: impl Into<String>, message: impl Into<String>) -> Self {
        Self::invalid_arguments(vec![Issue::new(path, message)])
    }

    /// Refuses several arguments at once.
    pub fn invalid_arguments(issues: Vec<Issue>) -> Self {
        Self::new(ErrorKind::InvalidArguments, "invalid arguments").with_issues(issues)
    }

    /// Turns any error into a failed call whose message is that error's own text.
    ///
    /// A `ToolError` anywhere in the chain lends its kind, so a refused consent stays
    /// [`ErrorKind::Denied`] after passing through `anyhow` or an error enum.
    pub fn from_error(error: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        let error = match error.into().downcast::<Self>() {
            Ok(own) => return *own,
            Err(other) => other,
        };
        let text = error.to_string();
        let inner = chain::links(&*error).find_map(Self::behind);
        let converted = match inner {
            Some(inner) if text == inner.to_string() => inner,
            Some(inner) if text.contains(&inner.to_string()) => {
                inner.with_issues(Vec::new()).with_message(text)
            }
            Some(inner) => {
                let message = format!("{text}: {}", inner.message());
                inner.with_message(message)
            }
            None => Self::failed(text),
        };
        converted.with_source(error)
    }

    /// Marks the failure as one that may pass, so that a tool with `retries` is tried again.
    #[must_use]
    pub fn transient(mut self) -> Self {
        self.0.transient = true;
        self
    }

    /// Marks the failure as transient, and says how long to wait.
    #[must_use]
    pub fn retry_after(mut self, delay: Duration) -> Self {
        self.0.retry_after = Some(delay);
        self.transient()
    }

    /// Says what the call as a whole did to the world. Without this, a tool's error has
    /// [`Effect::Unknown`] unless the tool is read-only.
    #[must_use]
    pub fn with_effect(mut self, effect: Effect) -> Self {
        (self.0.effect, self.0.states_effect) = (effect, true);
        self
    }

    /// Keeps the cause for the operator. It is not shown to the model.
    #[must_use]
    pub fn with_source(mut self, source: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        self.0.source = Some(source.into().into());
        self
    }

    pub(crate) fn pending(call: PendingCall) -> Self {
        let message = format!("`{}` runs on the client, which has not answered", call.name);
        let mut error = Self::new(ErrorKind::Pending, message);
        error.0.pending = Some(call);
        error
    }

    /// Names the values at fault.
    #[must_use]
    pub fn with_issues(mut self, issues: Vec<Issue>) -> Self {
        self.0.issues = issues;
        self
    }

    pub(crate) fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }

    pub(crate) fn states_effect(&self) -> bool {
        self.0.states_effect
    }

    /// The error as it leaves its call. A tool that passes it on says nothing of its own effect.
    #[cold]
    pub(crate) fn reported(mut self) -> Self {
        self.0.states_effect = false;
        self
    }

    pub(crate) fn with_message(mut self, message: String) -> Self {
        self.0.message = message;
        self
    }

    /// What sort of failure this is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What the call did to the world.
    pub fn effect(&self) -> Effect {
        self.0.effect
    }

    /// The summary, without the issues.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Each value at fault.
    pub fn issues(&self) -> &[Issue] {
        &self.0.issues
    }

    /// The call to hand to the client, if that is what stopped it. See
    /// [`Registry::with_client_tools`](crate::Registry::with_client_tools).
    pub fn pending_call(&self) -> Option<&PendingCall> {
        self.0.pending.as_ref()
    }

    /// Whether the same call may succeed later.
    pub fn is_transient(&self) -> bool {
        self.0.transient
    }

    /// How long to wait before trying again, if that is known.
    pub fn retry_delay(&self) -> Option<Duration> {
        self.0.retry_after
    }
}

impl fmt::Display for ToolError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())?;
        self.issues()
            .iter()
            .try_for_each(|issue| write!(f, "\n- {issue}"))
    }
}
