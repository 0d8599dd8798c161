//! The client that a message came from.

use std::sync::Mutex;

use serde::Serialize;
use tokio::sync::{Notify, SetOnce};

use super::reply::put;
use super::revision::Revision;
use crate::context::{Caller, HasLeft};
use crate::json::{Json, Node};
use crate::store::locked;

/// Past this many unsent bytes, progress is dropped rather than queued.
const BACKLOG_BYTES: usize = 256 << 10;

/// What a client has said of itself.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Handshake {
    pub(crate) revision: Revision,
    /// Whether it can put a form before its user.
    pub(crate) can_ask: bool,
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
        Self { revision, can_ask }
    }
}

impl Default for Handshake {
    fn default() -> Self {
        Self {
            revision: Revision::NEWEST_LEGACY,
            can_ask: false,
        }
    }
}

/// Lasts as long as the process on stdio, and for one request on HTTP.
pub(crate) struct Peer {
    pub(super) caller: Caller,
    /// Names the conversation within which request ids are unique, if there is one.
    pub(super) conversation: Option<String>,
    handshake: Mutex<Option<Handshake>>,
    pub(crate) outbox: Outbox,
    /// Set when nobody is left to read replies.
    pub(crate) gone: SetOnce<()>,
    /// For a transport that would otherwise learn of that only when a write fails.
    pub(crate) probe: Option<HasLeft>,
}

impl Peer {
    pub(crate) fn new(
        caller: Caller,
        conversation: Option<String>,
        handshake: Option<Handshake>,
    ) -> Self {
        Self {
            caller,
            conversation,
            handshake: Mutex::new(handshake),
            outbox: Outbox::default(),
            gone: SetOnce::new(),
            probe: None,
        }
    }

    pub(super) fn has_left(&self) -> bool {
        self.gone.initialized() || self.probe.as_ref().is_some_and(|HasLeft(check)| check())
    }

    pub(crate) fn handshake(&self) -> Option<Handshake> {
        *locked(&self.handshake)
    }

    pub(super) fn shake_hands(&self, handshake: Handshake) {
        *locked(&self.handshake) = Some(handshake);
    }
}

/// Messages waiting for the transport, one to a line.
#[derive(Default)]
pub(crate) struct Outbox {
    lines: Mutex<Vec<u8>>,
    filled: Notify,
}

impl Outbox {
    pub(super) fn send(&self, message: &impl Serialize) {
        self.send_with(|out| put(out, message));
    }

    pub(crate) fn send_with(&self, write: impl FnOnce(&mut Vec<u8>)) {
        let mut lines = locked(&self.lines);
        write(&mut lines);
        lines.push(b'\n');
        drop(lines);
        self.filled.notify_one();
    }

    pub(super) fn is_backed_up(&self) -> bool {
        locked(&self.lines).len() > BACKLOG_BYTES
    }

    pub(crate) fn take(&self) -> Vec<u8> {
        std::mem::take(&mut locked(&self.lines))
    }

    /// Waits until there is something to take.
    pub(crate) async fn filled(&self) {
        while locked(&self.lines).is_empty() {
            self.filled.notified().await;
        }
    }
}
