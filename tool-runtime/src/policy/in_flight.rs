//! The limit on calls in flight.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::error::ToolError;
use crate::limits::{Limits, exceeded};

/// Counts calls from the moment that they may wait. One that returns at once is bounded by the
/// number of threads, and counting it would have every core write to the same word.
#[derive(Default)]
pub(crate) struct InFlight(AtomicUsize);

/// One counted call.
pub(super) struct Slot<'a>(&'a AtomicUsize);

impl InFlight {
    #[inline]
    pub(crate) fn admit(&self, limits: &Limits) -> Result<(), ToolError> {
        let limit = limits.calls_in_flight;
        if self.0.load(Ordering::Relaxed) < limit {
            return Ok(());
        }
        Err(exceeded("too many calls are running", "calls_in_flight", limit).transient())
    }

    pub(super) fn count(&self) -> Slot<'_> {
        self.0.fetch_add(1, Ordering::Relaxed);
        Slot(&self.0)
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}
