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
    pub(super) model: String,
    pub(super) replay: Vec<Message>,
    pub(super) text: String,
    pub(super) calls: Vec<ToolCall>,
    pub(super) stop: Stop,
    pub(super) stop_reason: Option<String>,
}

impl Turn {
    /// What to append to the conversation: the model's turn, then the results.
    ///
    /// The turn is as it came, but for what the provider would refuse to take back.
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
        self.dialect.wire().results(&self.calls, &self.model)
    }

    /// Whether it is the user's turn: the model waits for nothing, or the provider stopped it.
    pub fn is_final(&self) -> bool {
        match self.stop {
            Stop::Finished | Stop::CutOff => self.calls.is_empty(),
            Stop::Paused => false,
            Stop::Halted | Stop::Failed => true,
        }
    }

    /// Whether the turn ended early: by a token limit, a filter, a refusal or a reason that is not
    /// known. None of its calls has run.
    pub fn is_cut_off(&self) -> bool {
        !matches!(self.stop, Stop::Finished | Stop::Paused)
    }

    /// Why the turn ended, in the provider's word, such as `max_tokens`.
    pub fn stop_reason(&self) -> Option<&str> {
        self.stop_reason.as_deref()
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
