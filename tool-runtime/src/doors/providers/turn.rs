//! One answer from the model, with its calls run.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::Dialect;
use super::wire::Stop;
use crate::{Output, PendingCall, ToolError};

/// What the model said, and what came of the calls it made.
#[derive(Clone, Debug)]
pub struct Turn {
    pub(super) dialect: Dialect,
    pub(super) replay: Vec<Message>,
    pub(super) text: String,
    pub(super) calls: Vec<ToolCall>,
    pub(super) stop: Stop,
}

impl Turn {
    /// What to append to the conversation: the model's turn as it came, then the results.
    pub fn messages(&self) -> Vec<Message> {
        let mut messages = self.replay.clone();
        messages.extend(self.results());
        messages
    }

    /// The results alone, for when the provider keeps the conversation.
    pub fn results(&self) -> Vec<Message> {
        if self.calls.is_empty() {
            return Vec::new();
        }
        let results = self.dialect.wire().results(&self.calls);
        results.into_iter().map(Message::from).collect()
    }

    /// Whether the model is waiting for nothing, so that it is the user's turn.
    pub fn is_final(&self) -> bool {
        self.calls.is_empty() && self.stop != Stop::Paused
    }

    /// Whether a token limit or a content filter ended the turn early.
    pub fn is_cut_off(&self) -> bool {
        self.stop == Stop::CutOff
    }

    /// What the model said to the user, without its reasoning.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The calls, in the model's order.
    pub fn calls(&self) -> &[ToolCall] {
        &self.calls
    }

    /// The calls that wait for the client. Give each answer to
    /// [`Toolbox::resume`](super::Toolbox::resume); one that gets none reaches the model as an error.
    pub fn pending(&self) -> Vec<PendingCall> {
        self.calls
            .iter()
            .filter_map(ToolCall::pending)
            .cloned()
            .collect()
    }
}

/// One call in a [`Turn`].
#[derive(Clone, Debug)]
pub struct ToolCall {
    pub(super) id: Option<String>,
    pub(super) name: String,
    pub(super) declared_name: String,
    pub(super) result: Result<Output, ToolError>,
}

impl ToolCall {
    /// The provider's id for the call. Gemini and some local servers may give none.
    pub fn id(&self) -> Option<&str> {
        self.id.as_deref()
    }

    /// The tool that was called, even if the model reached it through tool search.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The name that the provider knows the call by.
    pub(super) fn declared_name(&self) -> &str {
        &self.declared_name
    }

    pub(super) fn pending(&self) -> Option<&PendingCall> {
        self.result.as_ref().err()?.pending_call()
    }

    /// What the tool returned, or why it did not.
    pub fn result(&self) -> Result<&Output, &ToolError> {
        self.result.as_ref()
    }
}

/// One entry of a conversation, in a provider's form.
///
/// It is kept as JSON text, so that a turn goes back with its keys and digits as the model wrote
/// them. Make your own from a [`Value`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Message(Box<RawValue>);

impl Message {
    pub(super) fn verbatim(json: String) -> Self {
        Self(RawValue::from_string(json).expect("written from parsed JSON"))
    }
}

impl From<Value> for Message {
    fn from(value: Value) -> Self {
        Self::verbatim(value.to_string())
    }
}

/// The message's JSON.
impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
