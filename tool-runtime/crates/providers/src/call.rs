//! One of a model's calls, with its result.

use serde_json::Value;
use tool_runtime_core::frontend::PendingCall;
use tool_runtime_core::{Output, ToolError};

/// One call in a [`Turn`](super::Turn).
#[derive(Clone, Debug)]
pub struct ToolCall {
    pub(super) id: Option<String>,
    pub(super) name: String,
    pub(super) declared_name: String,
    pub(super) result_fields: Vec<(&'static str, Value)>,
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
