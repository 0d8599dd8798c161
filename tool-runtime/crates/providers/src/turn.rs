//! One answer from the model, with its calls run.

use tool_runtime_core::frontend::PendingCall;

use super::Dialect;
use super::call::ToolCall;
use super::message::Message;
use super::wire::Stop;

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
