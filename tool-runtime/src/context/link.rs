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
    /// Whether consent was asked for. Code before that has no effects.
    pub(crate) asked: bool,
    pub(crate) approved: bool,
    /// What `confirm` returned when it was last refused.
    pub(crate) refusal: Option<ToolError>,
    /// The error that ends a call whose approver answered "ask first".
    pub(crate) ask_first: Option<ToolError>,
    /// The named locks that the tool is waiting for.
    pub(crate) awaited_locks: Vec<String>,
    /// What the tool wants said if it is cut off.
    pub(crate) if_interrupted: Option<ToolError>,
}

/// Pauses the timeout until it is dropped.
pub(super) struct OpenQuestion<'a>(&'a Link);

/// Names a lock in the error of a call that is cut off, until it is dropped.
pub(super) struct AwaitedLock<'a>(&'a Link, &'a str);

impl Link {
    pub(super) fn await_lock<'a>(&'a self, name: &'a str) -> AwaitedLock<'a> {
        self.status
            .send_modify(|status| status.awaited_locks.push(name.to_owned()));
        AwaitedLock(self, name)
    }

    pub(super) fn open_question(&self) -> OpenQuestion<'_> {
        self.status.send_modify(|status| {
            status.open_questions += 1;
            status.asked = true;
        });
        OpenQuestion(self)
    }
}

impl Drop for OpenQuestion<'_> {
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
