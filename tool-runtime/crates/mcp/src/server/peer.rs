//! The client that a message came from.

use parking_lot::Mutex;
use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::{Notify, SetOnce};
use tool_runtime_core::Caller;

use super::handshake::{Handshake, LatestHandshake};
use super::write::put;

/// Past this many unsent bytes, progress is dropped rather than queued.
const BACKLOG_BYTES: usize = 256 << 10;

/// Lasts as long as the process on stdio, and for one request on HTTP.
pub(crate) struct Peer {
    pub(crate) caller: Caller,
    /// Names the conversation within which request ids are unique, if there is one.
    pub(super) conversation: Option<String>,
    handshake: LatestHandshake,
    pub(crate) outbox: Outbox,
    /// Set when nobody is left to read replies.
    pub(crate) gone: SetOnce<()>,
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
            handshake: LatestHandshake::new(handshake),
            outbox: Outbox::default(),
            gone: SetOnce::new(),
        }
    }

    pub(crate) fn handshake(&self) -> Option<Handshake> {
        self.handshake.get()
    }

    pub(super) fn shake_hands(&self, handshake: Handshake) {
        self.handshake.set(handshake);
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

    pub(super) fn notify(&self, method: &str, params: &Value) {
        self.send(&json!({ "jsonrpc": "2.0", "method": method, "params": params }));
    }

    pub(crate) fn send_with(&self, write: impl FnOnce(&mut Vec<u8>)) {
        let mut lines = self.lines.lock();
        write(&mut lines);
        lines.push(b'\n');
        drop(lines);
        self.filled.notify_one();
    }

    pub(super) fn is_backed_up(&self) -> bool {
        self.lines.lock().len() > BACKLOG_BYTES
    }

    pub(crate) fn take(&self) -> Vec<u8> {
        std::mem::take(&mut self.lines.lock())
    }

    /// Waits until there is something to take.
    pub(crate) async fn filled(&self) {
        while self.lines.lock().is_empty() {
            self.filled.notified().await;
        }
    }
}
