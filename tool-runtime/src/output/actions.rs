//! What a call asks of the agent loop.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The requests and changes that come back with a result.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[non_exhaustive]
pub struct Actions {
    /// End the enclosing loop.
    pub escalate: bool,
    /// The agent that should run next.
    pub transfer_to_agent: Option<String>,
    /// Show the result as it is, without another model turn.
    pub skip_summarization: bool,
    /// The state keys that the call wrote, with their new values; `None` for a removed key.
    pub state_delta: BTreeMap<String, Option<Value>>,
    /// The artifacts that the call saved, with their new versions.
    pub artifact_delta: BTreeMap<String, u64>,
}

impl Actions {
    pub(crate) const NONE: Self = Self {
        escalate: false,
        transfer_to_agent: None,
        skip_summarization: false,
        state_delta: BTreeMap::new(),
        artifact_delta: BTreeMap::new(),
    };
}
