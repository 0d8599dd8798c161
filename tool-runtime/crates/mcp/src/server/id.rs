//! The ids of requests.

use std::fmt;

use serde::{Serialize, Serializer};
use serde_json::value::RawValue;
use tool_runtime_core::json::{Json, Node};

/// An id is kept for as long as its request is open, outside the limits on arguments.
pub(super) const MAX_ID_BYTES: usize = 4096;

/// A request's id or progress token, which goes back digit for digit.
#[derive(Clone, Debug)]
pub(crate) enum Id {
    Integer(i64),
    Other(Box<RawValue>),
}

impl Id {
    pub(super) fn text(text: &str) -> Self {
        Self::Other(serde_json::value::to_raw_value(text).expect("any string can be JSON"))
    }

    pub(super) fn unquoted(&self) -> String {
        match self {
            Self::Other(json) => {
                serde_json::from_str(json.get()).unwrap_or_else(|_| json.to_string())
            }
            Self::Integer(integer) => integer.to_string(),
        }
    }

    pub(super) fn read(value: Json<'_>) -> Option<Self> {
        match value.node() {
            Node::Int(integer) => Some(Self::Integer(integer)),
            Node::Text(_) | Node::Number(_) => RawValue::from_string(value.to_string())
                .ok()
                .filter(|json| json.get().len() <= MAX_ID_BYTES)
                .map(Self::Other),
            _ => None,
        }
    }
}

impl Serialize for Id {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Integer(integer) => integer.serialize(serializer),
            Self::Other(json) => json.serialize(serializer),
        }
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(integer) => integer.fmt(f),
            Self::Other(json) => json.fmt(f),
        }
    }
}
