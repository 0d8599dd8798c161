//! The limits on calls that are running or waiting, and on the memory that they hold.

use crate::error::ToolError;
use crate::fair_share::{FairShare, Share};
use crate::limits::Limits;

/// Counts a call from its first wait. One that returns at once is bounded by the number of threads,
/// and counting it would have every core write to the same word.
pub(crate) struct InFlight {
    calls: FairShare,
    bytes: FairShare,
    limits: Limits,
}

impl InFlight {
    pub(crate) fn new(limits: Limits) -> Self {
        Self {
            calls: FairShare::new(limits.calls_in_flight),
            bytes: FairShare::new(limits.bytes_in_flight),
            limits,
        }
    }

    /// Fails if `user` has no room for a call whose arguments take `bytes`.
    #[inline]
    pub(crate) fn admit(&self, user: &str, bytes: usize) -> Result<(), ToolError> {
        let refusal = if !self.calls.has_room(user, 1) {
            let limit = self.limits.calls_in_flight;
            ToolError::limit_exceeded("too many calls are running", "calls_in_flight", limit)
        } else if !self.bytes.has_room(user, self.charge(bytes)) {
            let what = "the calls that are running or waiting hold too much memory";
            ToolError::limit_exceeded(what, "bytes_in_flight", self.limits.bytes_in_flight)
        } else {
            return Ok(());
        };
        Err(refusal.transient())
    }

    pub(super) fn count(&self, user: &str, bytes: usize) -> [Share; 2] {
        [
            self.calls.take(user, 1),
            self.bytes.take(user, self.charge(bytes)),
        ]
    }

    /// A call that is larger than the whole pool can still run alone.
    #[inline]
    fn charge(&self, bytes: usize) -> usize {
        bytes.min(self.limits.bytes_in_flight)
    }
}
