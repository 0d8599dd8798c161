//! At most so many runs in any stretch of time, for all users together and for each.

use std::collections::{HashMap, VecDeque};
use std::sync::Mutex;

use crate::context::Caller;
use crate::error::{ErrorKind, ToolError};
use crate::platform::Instant;
use crate::sync::locked;
use crate::tool::{Policy, RateLimit};

/// Remembers when the recent runs began. A token bucket would allow twice the limit across a refill.
pub(super) struct Limiter {
    overall: Option<RateLimit>,
    per_user: Option<RateLimit>,
    runs: Mutex<Runs>,
}

#[derive(Default)]
struct Runs {
    overall: Window,
    by_user: HashMap<(String, String), Window>,
}

#[derive(Default)]
struct Window(VecDeque<Instant>);

impl Limiter {
    /// `None` for a policy with no rate limit.
    pub(super) fn new(policy: &Policy) -> Option<Self> {
        let (overall, per_user) = (policy.rate_limit, policy.rate_limit_per_user);
        overall.or(per_user).map(|_| Self {
            overall,
            per_user,
            runs: Mutex::default(),
        })
    }

    /// Fails if a run would be refused now.
    pub(super) fn check(&self, caller: &Caller) -> Result<(), ToolError> {
        self.take(caller).map(|began| self.give_back(caller, began))
    }

    /// Counts a run.
    pub(super) fn take(&self, caller: &Caller) -> Result<Instant, ToolError> {
        let mut runs = locked(&self.runs);
        let mut windows = self.windows(&mut runs, caller);
        for (window, limit, whose) in windows.iter_mut().flatten() {
            window.check(*limit, whose)?;
        }
        let now = Instant::now();
        for (window, ..) in windows.into_iter().flatten() {
            window.0.push_back(now);
        }
        Ok(now)
    }

    /// Stops counting a run that did nothing.
    pub(super) fn give_back(&self, caller: &Caller, began: Instant) {
        let mut runs = locked(&self.runs);
        for (Window(window), ..) in self.windows(&mut runs, caller).into_iter().flatten() {
            if let Ok(position) = window.binary_search(&began) {
                window.remove(position);
            }
        }
    }

    fn windows<'a>(
        &self,
        Runs { overall, by_user }: &'a mut Runs,
        caller: &Caller,
    ) -> [Option<(&'a mut Window, RateLimit, &'static str)>; 2] {
        let own = self.per_user.map(|limit| {
            // Idle users are forgotten before the table grows.
            if by_user.len() == by_user.capacity() {
                by_user.retain(|_, window| window.count(limit) > 0);
            }
            let user = (caller.app_id().into(), caller.user_id().into());
            (by_user.entry(user).or_default(), limit, " for each user")
        });
        [own, self.overall.map(|limit| (overall, limit, ""))]
    }
}

impl Window {
    fn count(&mut self, limit: RateLimit) -> usize {
        let is_old = |began: &mut Instant| began.elapsed() >= limit.per;
        while self.0.pop_front_if(is_old).is_some() {}
        self.0.len()
    }

    fn check(&mut self, limit: RateLimit, whose: &str) -> Result<(), ToolError> {
        let RateLimit { calls, per } = limit;
        if self.count(limit) < calls as usize {
            return Ok(());
        }
        let oldest = self.0.front().map(Instant::elapsed).unwrap_or_default();
        let wait = per.saturating_sub(oldest);
        let seconds = (wait.as_secs_f64() * 10.0).ceil() / 10.0;
        let message =
            format!("this tool may run {calls} time(s) in {per:?}{whose}; try again in {seconds}s");
        Err(ToolError::new(ErrorKind::RateLimited, message).retry_after(wait))
    }
}
