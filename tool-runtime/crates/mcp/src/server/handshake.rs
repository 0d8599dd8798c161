//! What a client has said of itself.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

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

/// A handshake, if there has been one. Every request reads it, so it takes no lock.
#[derive(Default)]
pub(super) struct LatestHandshake(AtomicU32);

impl LatestHandshake {
    pub(super) fn new(handshake: Option<Handshake>) -> Self {
        let latest = Self::default();
        handshake.into_iter().for_each(|first| latest.set(first));
        latest
    }

    pub(super) fn set(&self, handshake: Handshake) {
        let (can_ask, can_open) = (handshake.can_ask.into(), handshake.can_open.into());
        let bytes = [1, handshake.revision as u8, can_ask, can_open];
        self.0.store(u32::from_ne_bytes(bytes), Relaxed);
    }

    #[inline]
    pub(super) fn get(&self) -> Option<Handshake> {
        let [is_set, revision, can_ask, can_open] = self.0.load(Relaxed).to_ne_bytes();
        let mut revisions = Revision::NEWEST_FIRST.into_iter();
        Some(Handshake {
            revision: revisions.find(|known| is_set == 1 && *known as u8 == revision)?,
            can_ask: can_ask == 1,
            can_open: can_open == 1,
        })
    }
}
