//! The three things that a request can run, and how their calls begin and end.

use std::borrow::Cow;

use tool_runtime_core::{Call, Input, Output, ToolError};

use super::fault::Fault;
use super::reply::Payload;
use super::revision::Revision;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Callee {
    Tool,
    Resource,
    Prompt,
}

impl Callee {
    #[inline]
    pub(super) fn call<'a>(
        self,
        name: impl Into<Cow<'a, str>>,
        arguments: impl Into<Input<'a>>,
    ) -> Call<'a> {
        match self {
            Self::Tool => Call::new(name, arguments),
            Self::Resource => Call::resource(name),
            Self::Prompt => Call::prompt(name, arguments),
        }
    }

    /// The name that answers are tied to. A prompt may have a tool's name, and must not take its answers.
    pub(super) fn asker(self, name: &str) -> Cow<'_, str> {
        match self {
            Self::Prompt => format!("prompt {name}").into(),
            _ => name.into(),
        }
    }

    #[inline]
    pub(super) fn body(
        self,
        outcome: Result<Output, ToolError>,
        uri: &str,
        revision: Revision,
    ) -> Result<Payload, Fault> {
        match (self, outcome) {
            (Self::Tool, outcome) => Ok(Payload::Call(revision, outcome)),
            (Self::Resource, Ok(output)) => Ok(Payload::Contents(revision, output)),
            (Self::Prompt, Ok(output)) => Ok(Payload::Messages(revision, output)),
            (_, Err(error)) => Err(self.fault(&error, uri, revision)),
        }
    }

    pub(super) fn fault(self, error: &ToolError, uri: &str, revision: Revision) -> Fault {
        match self {
            Self::Resource => Fault::of_read(error, uri, revision),
            _ => Fault::of_call(error),
        }
    }
}
