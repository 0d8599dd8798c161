//! The rules around a call, the same whichever door it came through.
//!
//! `pipeline` puts them in order; each of the other files is one rule.

#[cfg(not(target_family = "wasm"))]
mod blocking;
mod cache;
mod hooks;
mod in_flight;
mod nesting;
mod once;
mod operator;
mod pipeline;
mod rate_limit;
mod retry;
mod supervise;

use std::time::Duration;

pub use hooks::{CallInfo, Hook};
pub(crate) use operator::Operator;
pub(crate) use pipeline::Request;
pub(crate) use supervise::isolated;

use crate::arguments::Arguments;
use crate::context::Cancellation;
use crate::error::ToolError;
use crate::limits::Limits;
use crate::output::Output;
use crate::platform::BoxFuture;
use crate::store::Store;
use crate::tool::{ContextUse, Invocation, Policy, Services, Tool};
use cache::Cache;
use in_flight::InFlight;
use rate_limit::Limiter;

/// What all of a registry's calls share.
pub(crate) struct Environment {
    pub(crate) services: Services,
    pub(crate) store: Store,
    pub(crate) limits: Limits,
    pub(crate) operator: Operator,
    pub(crate) in_flight: InFlight,
}

/// A tool under the policy that its author and its operator have settled on.
pub(crate) struct Governed {
    pub(crate) tool: Tool,
    timeout: Duration,
    is_approved: bool,
    is_plain: bool,
    limiter: Option<Limiter>,
    cache: Option<Cache>,
}

impl Governed {
    /// Adds a sentence to `problems` for each override that the tool cannot have.
    pub(crate) fn new(tool: Tool, environment: &Environment, problems: &mut Vec<String>) -> Self {
        let operator = &environment.operator;
        let tool = operator.overrule(tool, problems);
        let policy = &tool.definition().policy;
        let only_a_timeout = Policy {
            timeout: policy.timeout,
            ..Policy::default()
        };
        Self {
            timeout: policy.timeout.unwrap_or(environment.limits.timeout),
            is_approved: operator.approved.contains(tool.name()),
            is_plain: *policy == only_a_timeout
                && tool.context_use() == ContextUse::None
                && operator.hooks.is_empty(),
            limiter: policy.rate_limit.map(Limiter::new),
            cache: policy.cache.map(Cache::new),
            tool,
        }
    }

    /// Whether [`run_plain`](Self::run_plain) is all that a call without an idempotency key needs.
    #[inline]
    pub(crate) fn is_plain(&self) -> bool {
        self.is_plain
    }

    /// Runs the tool under its timeout alone. One that never waits costs no clock and no timer.
    #[inline]
    pub(crate) async fn run_plain(
        &self,
        arguments: Arguments<'_>,
        cancellation: Option<&Cancellation>,
        environment: &Environment,
    ) -> Result<Output, ToolError> {
        supervise::not_cancelled(cancellation)?;
        let mut run = self.tool.run(Invocation {
            arguments,
            services: &environment.services,
            context: None,
        });
        let Some(result) = supervise::poll_once(&mut run).await else {
            return self.finish_plain(run, cancellation, environment).await;
        };
        if let Ok(output) = &result {
            self.tool.check_result(output, &environment.limits)?;
        }
        result
    }

    /// Out of line, to keep its large future off the stack of calls that never wait.
    #[inline(never)]
    fn finish_plain<'a>(
        &'a self,
        run: BoxFuture<'a, Result<Output, ToolError>>,
        cancellation: Option<&'a Cancellation>,
        environment: &'a Environment,
    ) -> BoxFuture<'a, Result<Output, ToolError>> {
        Box::pin(async move {
            let _slot = environment.in_flight.count();
            let output = self.supervise(run, cancellation, None).await??;
            self.tool.check_result(&output, &environment.limits)?;
            Ok(output)
        })
    }

    fn policy(&self) -> &Policy {
        &self.tool.definition().policy
    }

    /// Whether running the tool again can do no harm.
    fn is_repeatable(&self) -> bool {
        let definition = self.tool.definition();
        definition.read_only || definition.idempotent
    }
}
