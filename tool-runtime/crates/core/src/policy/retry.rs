//! Runs a tool, and again after a transient error.

use std::sync::Arc;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};

use super::{Environment, RegisteredTool, supervise};
use crate::arguments::Arguments;
use crate::context::{Caller, Run, ToolContext};
use crate::error::ToolError;
use crate::output::Output;
use crate::platform::{Instant, sleep};

/// The jitter adds up to as much again, so that callers do not return together.
const BACKOFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(100))
    .with_max_delay(Duration::from_secs(5))
    .with_jitter();

impl RegisteredTool {
    pub(super) async fn attempts(
        &self,
        arguments: Arguments<'_>,
        caller: &Caller,
        context: &mut Option<ToolContext>,
        run: &Arc<Run>,
        environment: &Arc<Environment>,
    ) -> Result<Output, ToolError> {
        let retries = self.policy().retries as usize;
        let mut schedule = (retries > 0)
            .then(|| Box::new((Instant::now(), BACKOFF.with_max_times(retries).build())));
        loop {
            let error = match self.attempt(arguments, context, run, environment).await {
                Err(error) if self.may_retry(&error) => error,
                settled => return settled,
            };
            let delay = schedule.as_deref_mut().and_then(|(began, pauses)| {
                let asked = error.retry_delay().unwrap_or_default();
                let delay = pauses.next()?.saturating_add(asked);
                // The error says more than the timeout that waiting would end in.
                (began.elapsed().saturating_add(delay) < self.timeout).then_some(delay)
            });
            let Some(delay) = delay else {
                return Err(error);
            };
            Box::pin(sleep(delay)).await;
            if let Some(limiter) = &self.limiter
                && limiter.take(caller).is_err()
            {
                return Err(error);
            }
            context.iter_mut().for_each(ToolContext::discard);
        }
    }

    async fn attempt(
        &self,
        arguments: Arguments<'_>,
        context: &mut Option<ToolContext>,
        run: &Arc<Run>,
        environment: &Arc<Environment>,
    ) -> Result<Output, ToolError> {
        #[cfg(not(target_family = "wasm"))]
        if self.policy().blocking {
            let on_thread = super::blocking::run(&self.tool, arguments, context, run, environment);
            return Box::pin(on_thread).await;
        }
        let services = &environment.services;
        supervise::run(&self.tool, arguments, context.as_mut(), run, services).await
    }
}
