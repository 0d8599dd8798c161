//! The rules around a call, the same whichever front end it came through.
//!
//! `pipeline` puts them in order; each of the other files is one rule.

mod audit;
#[cfg(not(target_family = "wasm"))]
mod blocking;
mod cache;
mod hooks;
mod idempotency;
mod in_flight;
mod nesting;
mod operator;
mod pipeline;
mod rate_limit;
mod retry;
mod supervise;

use std::sync::Arc;
use std::time::Duration;

pub use hooks::{CallInfo, Hook};
pub(crate) use operator::Operator;
pub(crate) use pipeline::Request;
pub(crate) use supervise::isolated;

use crate::arguments::Arguments;
use crate::context::trail::Auditor;
use crate::context::{Caller, Cancellation};
use crate::error::{Effect, ToolError};
use crate::future::poll_once;
use crate::limits::Limits;
use crate::output::Output;
use crate::platform::{BoxFuture, boxed};
use crate::store::Store;
use crate::tool::{ContextUse, Invocation, Policy, Services, Tool};
use cache::Cache;
use idempotency::KeptResults;
use in_flight::InFlight;
use rate_limit::Limiter;

/// What all of a registry's calls share.
pub(crate) struct Environment {
    pub(crate) services: Services,
    pub(crate) store: Store,
    pub(crate) limits: Limits,
    pub(crate) operator: Operator,
    pub(crate) in_flight: InFlight,
    kept: KeptResults,
    /// Only a durable store has an audit trail.
    auditor: Option<Arc<Auditor>>,
}

impl Environment {
    pub(crate) fn new(
        services: Services,
        store: Store,
        limits: Limits,
        operator: Operator,
    ) -> Self {
        let auditor = Auditor {
            store: store.clone(),
            retention: operator.retention.unwrap_or_default(),
        };
        Self {
            auditor: store.is_durable().then(|| auditor.into()),
            services,
            store,
            limits,
            operator,
            in_flight: InFlight::new(limits),
            kept: KeptResults::default(),
        }
    }
}

/// A tool under the policy that its author and its operator have settled on.
pub(crate) struct RegisteredTool {
    pub(crate) tool: Tool,
    name: Arc<str>,
    timeout: Duration,
    is_approved: bool,
    is_plain: bool,
    limiter: Option<Box<Limiter>>,
    cache: Option<Box<Cache>>,
}

impl RegisteredTool {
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
            name: tool.name().into(),
            timeout: policy.timeout.unwrap_or(environment.limits.timeout),
            is_approved: operator.approved.contains(tool.name()),
            is_plain: *policy == only_a_timeout
                && tool.context_use() == ContextUse::None
                && !tool.takes_secrets()
                && operator.hooks.is_empty(),
            limiter: Limiter::new(policy).map(Box::new),
            cache: policy.cache.map(Cache::new).map(Box::new),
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
        caller: &Caller,
        cancellation: Option<&Cancellation>,
        environment: &Environment,
    ) -> Result<Output, ToolError> {
        supervise::not_cancelled(cancellation)
            .map_err(|error| error.with_effect(Effect::Nothing))?;
        let mut run = self.tool.run(Invocation {
            arguments,
            services: &environment.services,
            context: None,
        });
        let Some(result) = poll_once(&mut run).await else {
            let _shares = environment
                .in_flight
                .count(caller.user_id(), arguments.bytes_held());
            return self.finish_plain(run, cancellation, environment).await;
        };
        self.plain_result(result, &environment.limits)
    }

    /// Out of line, to keep its large future off the stack of calls that never wait.
    #[inline(never)]
    fn finish_plain<'a>(
        &'a self,
        run: BoxFuture<'a, Result<Output, ToolError>>,
        cancellation: Option<&'a Cancellation>,
        environment: &'a Environment,
    ) -> BoxFuture<'a, Result<Output, ToolError>> {
        boxed(move || async move {
            let result = self.supervise(run, cancellation, None).await?;
            self.plain_result(result, &environment.limits)
        })
    }

    #[inline]
    fn plain_result(
        &self,
        result: Result<Output, ToolError>,
        limits: &Limits,
    ) -> Result<Output, ToolError> {
        match result {
            Ok(output) => self.check_result(&output, limits).map(|()| output),
            Err(error) => Err(self.settle_effect(error)),
        }
    }

    #[inline]
    fn check_result(&self, output: &Output, limits: &Limits) -> Result<(), ToolError> {
        let checked = self.tool.check_result(output, limits);
        checked.map_err(|error| match self.tool.definition().read_only {
            true => error.with_effect(Effect::Nothing),
            false => error.with_effect(Effect::Done),
        })
    }

    /// Fills in the effect of a tool's error, if the tool did not state it.
    #[cold]
    fn settle_effect(&self, error: ToolError) -> ToolError {
        match self.tool.definition().read_only {
            _ if error.states_effect() => error,
            true => error.with_effect(Effect::Nothing),
            false => error.with_effect(Effect::Unknown),
        }
    }

    fn policy(&self) -> &Policy {
        &self.tool.definition().policy
    }

    fn may_write(&self) -> bool {
        !self.tool.definition().read_only || self.tool.context_use() == ContextUse::Write
    }

    /// Whether running the tool again after this error may help, and can do no harm.
    fn may_retry(&self, error: &ToolError) -> bool {
        let definition = self.tool.definition();
        error.is_transient()
            && error.effect() != Effect::Done
            && (definition.read_only || definition.idempotent)
    }
}
