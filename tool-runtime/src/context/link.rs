//! What a running tool and the registry that watches it tell each other.

use tokio::sync::watch;

use super::Cancellation;
use crate::error::ToolError;

#[derive(Clone, Default)]
pub(crate) struct Link {
    /// Raised when the call is cancelled or out of time.
    pub(crate) stop: Cancellation,
    pub(crate) status: watch::Sender<Status>,
}

#[derive(Default)]
pub(crate) struct Status {
    /// Questions that a person has not answered yet. The timeout is paused while there are any.
    pub(crate) open_questions: usize,
    /// Whether the tool has asked anything.
    has_asked: bool,
    /// The named locks that the tool is waiting for.
    pub(crate) awaited_locks: Vec<String>,
    /// What the tool wants said if it is cut off.
    pub(crate) if_interrupted: Option<ToolError>,
}

/// Pauses the timeout until it is dropped.
pub(super) struct Pause<'a>(&'a Link);

/// Names a lock in the error of a call that is cut off, until it is dropped.
pub(super) struct AwaitedLock<'a>(&'a Link, &'a str);

impl Link {
    pub(super) fn await_lock<'a>(&'a self, name: &'a str) -> AwaitedLock<'a> {
        self.status
            .send_modify(|status| status.awaited_locks.push(name.to_owned()));
        AwaitedLock(self, name)
    }

    pub(super) fn has_locks(&self) -> bool {
        !self.status.borrow().awaited_locks.is_empty()
    }

    pub(super) fn pause(&self) -> Pause<'_> {
        self.status.send_modify(|status| status.open_questions += 1);
        Pause(self)
    }

    pub(super) fn is_paused(&self) -> bool {
        self.status.borrow().open_questions > 0
    }

    pub(super) fn note_question(&self) {
        self.status.send_modify(|status| status.has_asked = true);
    }

    pub(crate) fn has_asked(&self) -> bool {
        self.status.borrow().has_asked
    }
}

impl Drop for Pause<'_> {
    fn drop(&mut self) {
        self.0
            .status
            .send_modify(|status| status.open_questions -= 1);
    }
}

impl Drop for AwaitedLock<'_> {
    fn drop(&mut self) {
        self.0.status.send_modify(|status| {
            if let Some(place) = status.awaited_locks.iter().position(|name| name == self.1) {
                status.awaited_locks.remove(place);
            }
        });
    }
}
