//! At most so many runs in any stretch of time.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard};

use crate::error::{ErrorKind, ToolError};
use crate::platform::Instant;
use crate::store::locked;
use crate::tool::RateLimit;

/// Remembers when the recent runs began. A token bucket would allow twice the limit across a refill.
pub(super) struct Limiter {
    limit: RateLimit,
    runs: Mutex<VecDeque<Instant>>,
}

impl Limiter {
    pub(super) fn new(limit: RateLimit) -> Self {
        Self {
            limit,
            runs: Mutex::default(),
        }
    }

    /// Fails if a run would be refused now.
    pub(super) fn check(&self) -> Result<(), ToolError> {
        self.with_room().map(drop)
    }

    /// Counts a run.
    pub(super) fn take(&self) -> Result<Instant, ToolError> {
        let mut runs = self.with_room()?;
        let now = Instant::now();
        runs.push_back(now);
        Ok(now)
    }

    /// Stops counting a run that did nothing.
    pub(super) fn give_back(&self, began: Instant) {
        let mut runs = locked(&self.runs);
        if let Ok(position) = runs.binary_search(&began) {
            runs.remove(position);
        }
    }

    fn with_room(&self) -> Result<MutexGuard<'_, VecDeque<Instant>>, ToolError> {
        let RateLimit { calls, per } = self.limit;
        let mut runs = locked(&self.runs);
        while runs.pop_front_if(|began| began.elapsed() >= per).is_some() {}
        match runs.front() {
            Some(oldest) if runs.len() >= calls as usize => {
                let wait = per.saturating_sub(oldest.elapsed());
                let seconds = (wait.as_secs_f64() * 10.0).ceil() / 10.0;
                let message = format!(
                    "this tool may run {calls} time(s) in {per:?}; try again in {seconds}s"
                );
                Err(ToolError::new(ErrorKind::RateLimited, message).retry_after(wait))
            }
            _ => Ok(runs),
        }
    }
}
