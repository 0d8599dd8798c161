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
    /// This much is done: a number of any type.
    pub fn new<Marker>(done: impl Quantity<Marker>) -> Self {
        Self {
            done: done.to_f64(),
            total: None,
            message: None,
        }
    }

    /// Out of this much.
    #[must_use]
    pub fn of<Marker>(self, total: impl Quantity<Marker>) -> Self {
        Self {
            total: Some(total.to_f64()),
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

/// A number. `Marker` keeps those that convert exactly apart from those that may be rounded.
#[diagnostic::on_unimplemented(message = "progress is a number, and `{Self}` is not")]
pub trait Quantity<Marker> {
    fn to_f64(self) -> f64;
}

pub enum Exact {}
pub enum Rounded {}

impl<T: Into<f64>> Quantity<Exact> for T {
    fn to_f64(self) -> f64 {
        self.into()
    }
}

macro_rules! rounded {
    ($($integer:ty)*) => {$(
        impl Quantity<Rounded> for $integer {
            fn to_f64(self) -> f64 {
                self as f64
            }
        }
    )*};
}

rounded!(usize u64 u128 isize i64 i128);

pub(crate) type ProgressSink = Arc<dyn Fn(Progress) + Send + Sync>;
