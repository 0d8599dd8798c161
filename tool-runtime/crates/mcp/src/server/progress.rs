//! A running call's progress notifications.

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::json;
use tool_runtime_core::Progress;

use super::id::Id;
use super::peer::Peer;

/// Sends progress as the protocol wants it: always increasing, and never after the result.
pub(super) struct Reporter {
    peer: Arc<Peer>,
    token: Id,
    last: Mutex<f64>,
}

impl Reporter {
    pub(super) fn new(peer: Arc<Peer>, token: Id) -> Arc<Self> {
        Arc::new(Self {
            peer,
            token,
            last: Mutex::new(f64::NEG_INFINITY),
        })
    }

    pub(super) fn report(&self, progress: Progress) {
        let mut last = self.last.lock();
        if !progress.done.is_finite() || progress.done <= *last || self.peer.outbox.is_backed_up() {
            return;
        }
        *last = progress.done;
        let mut params = json!({ "progressToken": self.token, "progress": progress.done });
        if let Some(total) = progress.total.filter(|total| total.is_finite()) {
            params["total"] = json!(total);
        }
        if let Some(message) = progress.message {
            params["message"] = json!(message);
        }
        self.peer.outbox.notify("notifications/progress", &params);
    }

    pub(super) fn finish(&self) {
        *self.last.lock() = f64::INFINITY;
    }
}
