//! What a running tool and the registry that watches it tell each other.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex, OnceLock};

use super::Cancellation;
use super::locks::Locks;
use crate::error::ToolError;
use crate::sync::locked;

/// Most runs use none of it, so nothing is allocated until it is needed.
#[derive(Default)]
pub(crate) struct Status {
    stop: OnceLock<Cancellation>,
    locks: OnceLock<Arc<Mutex<Locks>>>,
    /// Questions that a person has not answered yet. The timeout is paused while there are any.
    open_questions: AtomicUsize,
    has_asked: AtomicBool,
    /// What the tool wants said if it is cut off.
    pub(crate) if_interrupted: Mutex<Option<ToolError>>,
}

/// Pauses the timeout until it is dropped.
pub(super) struct Pause<'a>(&'a Status);

impl Status {
    /// Raised when the call is cancelled or out of time.
    pub(crate) fn stop(&self) -> &Cancellation {
        self.stop.get_or_init(Cancellation::new)
    }

    /// The named locks that the tool holds or is waiting for.
    pub(super) fn locks(&self) -> &Arc<Mutex<Locks>> {
        self.locks.get_or_init(Arc::default)
    }

    /// What `look` finds in the locks, if the tool has ever asked for one.
    pub(crate) fn with_locks<T: Default>(&self, look: impl FnOnce(&mut Locks) -> T) -> T {
        let locks = self.locks.get();
        locks.map_or_else(T::default, |locks| look(&mut locked(locks)))
    }

    pub(super) fn has_locks(&self) -> bool {
        self.with_locks(|locks| locks.are_in_use())
    }

    pub(super) fn pause(&self) -> Pause<'_> {
        self.open_questions.fetch_add(1, Relaxed);
        Pause(self)
    }

    pub(crate) fn is_paused(&self) -> bool {
        self.open_questions.load(Relaxed) > 0
    }

    pub(super) fn note_question(&self) {
        self.has_asked.store(true, Relaxed);
    }

    pub(crate) fn has_asked(&self) -> bool {
        self.has_asked.load(Relaxed)
    }
}

impl Drop for Pause<'_> {
    fn drop(&mut self) {
        self.0.open_questions.fetch_sub(1, Relaxed);
    }
}
