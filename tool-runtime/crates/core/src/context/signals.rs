//! Cancellation into a running call, and progress out of it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tokio::sync::Notify;

/// Asks calls to stop. Clones are the same signal.
#[derive(Clone, Debug, Default)]
pub struct Cancellation(Arc<Signal>);

#[derive(Debug, Default)]
struct Signal {
    raised: AtomicBool,
    waiters: Notify,
}

impl Cancellation {
    /// A signal that has not been given yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives the signal. It cannot be taken back.
    pub fn cancel(&self) {
        self.0.raised.store(true, Ordering::SeqCst);
        self.0.waiters.notify_waiters();
    }

    /// Whether the signal has been given.
    pub fn is_cancelled(&self) -> bool {
        self.0.raised.load(Ordering::SeqCst)
    }

    /// Waits for the signal.
    pub async fn cancelled(&self) {
        // Created before the check, so that a signal in between is not missed.
        let notified = self.0.waiters.notified();
        if !self.is_cancelled() {
            notified.await;
        }
    }
}

/// How far a call has come.
///
/// ```
/// let progress = tool_runtime::Progress::new(2).of(5).message("indexing");
/// assert_eq!(progress.total, Some(5.0));
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// The work done so far, in any unit.
    pub done: f64,
    /// All the work, if known.
    pub total: Option<f64>,
    /// What is happening, for a person.
    pub message: Option<String>,
}

impl Progress {
    /// This much is done.
    pub fn new(done: impl Into<f64>) -> Self {
        Self {
            done: done.into(),
            total: None,
            message: None,
        }
    }

    /// Out of this much.
    #[must_use]
    pub fn of(self, total: impl Into<f64>) -> Self {
        Self {
            total: Some(total.into()),
            ..self
        }
    }

    /// With these words.
    #[must_use]
    pub fn message(self, message: impl Into<String>) -> Self {
        Self {
            message: Some(message.into()),
            ..self
        }
    }
}

pub(crate) type ProgressSink = Arc<dyn Fn(Progress) + Send + Sync>;
