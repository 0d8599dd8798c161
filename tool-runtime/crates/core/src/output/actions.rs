//! What a call asks of the agent loop.

use std::collections::{BTreeMap, BTreeSet};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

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
    /// The state keys that the call wrote, with their new values. `temp:` keys are left out.
    pub state_delta: BTreeMap<String, StateValue>,
    /// The state keys that the call removed.
    pub state_removed: BTreeSet<String>,
    /// The artifacts that the call saved, with their new versions.
    pub artifact_delta: BTreeMap<String, u64>,
    /// The artifacts that the call removed.
    pub artifacts_removed: BTreeSet<String>,
}

impl Actions {
    /// Whether the call asked for nothing and changed nothing.
    #[inline]
    pub fn is_empty(&self) -> bool {
        !(self.escalate || self.skip_summarization || self.transfer_to_agent.is_some())
            && self.state_delta.is_empty()
            && self.state_removed.is_empty()
            && self.artifact_delta.is_empty()
            && self.artifacts_removed.is_empty()
    }

    pub(crate) const NONE: Self = Self {
        escalate: false,
        transfer_to_agent: None,
        skip_summarization: false,
        state_delta: BTreeMap::new(),
        state_removed: BTreeSet::new(),
        artifact_delta: BTreeMap::new(),
        artifacts_removed: BTreeSet::new(),
    };
}

/// A state value as it was stored. Unlike a `serde_json::Value`, it keeps every digit of a `u128`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct StateValue(Box<RawValue>);

impl StateValue {
    /// The value as JSON text.
    pub fn json(&self) -> &str {
        self.0.get()
    }

    /// Reads the value into a Rust type.
    ///
    /// # Errors
    /// When it does not have the shape of `T`.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, serde_json::Error> {
        serde_json::from_str(self.json())
    }
}

impl PartialEq for StateValue {
    fn eq(&self, other: &Self) -> bool {
        self.json() == other.json()
    }
}
