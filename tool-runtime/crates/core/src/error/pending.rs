//! A call that is waiting for the client.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A checked call to a tool that only the client implements.
///
/// Send it to the client as JSON, `{"id", "name", "arguments"}`. The arguments are JSON inside a
/// string, so that JavaScript passes them on without rounding a number.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PendingCall {
    pub(crate) id: Option<String>,
    pub(crate) name: String,
    pub(crate) arguments: String,
}

impl PendingCall {
    /// The id that the model gave the call.
    pub fn id(&self) -> Option<&str> {
        self.id.as_deref()
    }

    /// The tool.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The arguments after checking and conversion, as JSON text.
    pub fn arguments(&self) -> &str {
        &self.arguments
    }
}

/// Without the arguments, which may be secret.
impl fmt::Debug for PendingCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PendingCall")
            .field("id", &self.id)
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}
