//! A fault at one place in a value.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::wording::{excerpt, pointer_segment};

/// One fault in a call's arguments or result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Issue {
    /// A JSON pointer to the value at fault; `""` is the root.
    pub path: String,
    /// What is wrong there, and what would be right.
    pub message: String,
}

impl Issue {
    /// A fault at the JSON pointer `path`.
    pub fn new(path: impl Into<String>, message: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            message: message.into(),
        }
    }

    /// Moves the issue under a parent's key or index. Paths are built on the way out of a
    /// failure, so that valid input never pays for them.
    pub fn nest_under(&mut self, segment: &str) {
        let segment = pointer_segment(segment);
        self.path = ["/", &excerpt(&segment, 200), &self.path].concat();
    }
}

impl fmt::Display for Issue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path.as_str() {
            "" => f.write_str(&self.message),
            path => write!(f, "{path}: {}", self.message),
        }
    }
}
