//! What a running tool and the registry that watches it tell each other.

use tokio::sync::watch;

use super::Cancellation;
use super::locks::Locks;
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
    /// The named locks that the tool holds or is waiting for.
    pub(crate) locks: Locks,
    /// What the tool wants said if it is cut off.
    pub(crate) if_interrupted: Option<ToolError>,
}

/// Pauses the timeout until it is dropped.
pub(super) struct Pause<'a>(&'a Link);

impl Link {
    /// Whether the call holds or awaits a named lock right now.
    pub(super) fn has_locks(&self) -> bool {
        self.status.borrow().locks.are_in_use()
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
