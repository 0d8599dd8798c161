//! Runs a tool, and again after a transient error.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::Duration;

use super::{Environment, Governed, supervise};
use crate::arguments::Arguments;
use crate::context::ToolContext;
use crate::error::ToolError;
use crate::output::Output;
use crate::platform::{Instant, sleep};

const FIRST_DELAY: Duration = Duration::from_millis(200);
const LONGEST_DELAY: Duration = Duration::from_secs(10);

impl Governed {
    pub(super) async fn attempts(
        &self,
        arguments: Arguments<'_>,
        context: &mut Option<ToolContext>,
        environment: &Arc<Environment>,
    ) -> Result<Output, ToolError> {
        let began = (self.policy().retries > 0).then(Instant::now);
        let mut retries = 0;
        loop {
            let error = match self.attempt(arguments, context, environment).await {
                Err(error) if error.is_transient() && retries < self.policy().retries => error,
                settled => return settled,
            };
            let delay = backoff(retries).saturating_add(error.retry_delay().unwrap_or_default());
            // The error says more than the timeout that waiting would end in.
            if began.is_some_and(|began| began.elapsed().saturating_add(delay) >= self.timeout) {
                return Err(error);
            }
            sleep(delay).await;
            if self
                .limiter
                .as_ref()
                .is_some_and(|limiter| limiter.take().is_err())
            {
                return Err(error);
            }
            context.iter_mut().for_each(ToolContext::discard);
            retries += 1;
        }
    }

    async fn attempt(
        &self,
        arguments: Arguments<'_>,
        context: &mut Option<ToolContext>,
        environment: &Arc<Environment>,
    ) -> Result<Output, ToolError> {
        #[cfg(not(target_family = "wasm"))]
        if self.policy().blocking {
            return super::blocking::run(&self.tool, arguments, context, environment).await;
        }
        supervise::run(
            &self.tool,
            arguments,
            context.as_mut(),
            &environment.services,
        )
        .await
    }
}

/// Doubles each time, and falls anywhere in its upper half so that callers do not return together.
fn backoff(retries: u32) -> Duration {
    let ceiling = FIRST_DELAY
        .saturating_mul(2_u32.saturating_pow(retries))
        .min(LONGEST_DELAY);
    let thousandths = 500 + (RandomState::new().hash_one(retries) % 501) as u32;
    ceiling * thousandths / 1000
}
