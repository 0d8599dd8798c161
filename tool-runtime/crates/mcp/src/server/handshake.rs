//! What a client has said of itself.

use tool_runtime_core::json::{Json, Node};

use super::revision::Revision;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Handshake {
    pub(crate) revision: Revision,
    /// Whether it can put a form before its user.
    pub(crate) can_ask: bool,
    /// Whether it can send its user to a web page.
    pub(crate) can_open: bool,
}

impl Handshake {
    pub(super) fn new(revision: Revision, capabilities: Option<Json<'_>>) -> Self {
        // An `elicitation` that names no mode means forms.
        let can_ask = capabilities
            .and_then(|all| all.get("elicitation"))
            .is_some_and(|modes| {
                matches!(modes.node(), Node::Object(_))
                    && (modes.get("form").is_some() || modes.get("url").is_none())
            });
        let url = capabilities.and_then(|all| all.get("elicitation")?.get("url"));
        Self {
            revision,
            can_ask,
            can_open: url.is_some(),
        }
    }
}

impl Default for Handshake {
    fn default() -> Self {
        Self {
            revision: Revision::NEWEST_LEGACY,
            can_ask: false,
            can_open: false,
        }
    }
}
