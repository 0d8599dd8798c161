//! The entries of a conversation.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

/// One entry of a conversation, in a provider's form.
///
/// It is kept as JSON text, so that a turn goes back with its keys and digits as the model wrote
/// them. Make your own from a [`Value`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Message(Box<RawValue>);

impl Message {
    pub(super) fn of(message: &impl Serialize) -> Self {
        Self(to_raw_value(message).expect("a message's keys are strings"))
    }

    pub(super) fn verbatim(json: String) -> Self {
        Self(RawValue::from_string(json).expect("written from parsed JSON"))
    }
}

impl From<Value> for Message {
    fn from(value: Value) -> Self {
        Self::of(&value)
    }
}

/// The message's JSON.
impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
