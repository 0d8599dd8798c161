//! The steps of a call that was admitted: the cache, the rate limit, the tool and its commit.

use std::pin::pin;
use std::sync::Arc;

use super::{CallResult, Pipeline, Request, not_run};
use crate::audit;
use crate::context::{Run, ToolContext};
use crate::error::{Effect, ErrorKind, ToolError};
use crate::future::poll_once;
use crate::output::Output;
use crate::platform::boxed;
use crate::policy::RegisteredTool;
use crate::policy::cache::Cache;
use crate::policy::idempotency::IdempotencyGuard;
use crate::policy::supervise::{isolated, not_cancelled};
use crate::tool::ContextUse;

/// How a run that gave no output ended.
pub(super) enum RunError {
    /// With this error, which a repeat may get too.
    Ended(ToolError),
    /// Nobody knows how far it got, or whether its result was stored.
    CutOff(ToolError),
}

impl Pipeline<'_> {
    pub(super) async fn cached_or_run(
        &self,
        run: &Arc<Run>,
        guard: Option<&IdempotencyGuard>,
    ) -> Result<Output, RunError> {
        let RegisteredTool {
            tool,
            cache,
            limiter,
            ..
        } = self.registered;
        let Request {
            caller, arguments, ..
        } = self.request;
        // Consent to the call as a whole has already put it on record.
        let policy = self.registered.policy();
        if policy.audit && !policy.confirm && run.open_trail(caller).is_some() {
            let recorded = run.record(audit::Outcome::Started).await;
            recorded.map_err(RunError::Ended)?;
        }
        let cache = cache.as_ref().map(|cache| {
            let key = Cache::key(
                caller,
                tool,
                self.canonical_arguments(),
                &self.environment.store,
            );
            (cache, key)
        });
        if let Some(output) = cache.as_ref().and_then(|(cache, key)| cache.get(key)) {
            return self.commit(output, None, guard).await;
        }
        let counted = not_cancelled(self.cancellation())
            .and_then(|()| limiter.as_ref().map(|limit| limit.take(caller)).transpose())
            .map_err(|error| RunError::Ended(not_run(error)))?;

        let mut context = self.context(run);
        let ended = {
            let registered = self.registered;
            let attempts =
                registered.attempts(arguments, caller, &mut context, run, self.environment);
            let attempts = pin!(attempts);
            let mut attempts = isolated(attempts);
            // A tool that never waits costs no clock and no timer.
            match poll_once(&mut attempts).await {
                Some(result) => Ok(result),
                None => {
                    boxed(|| registered.supervise(attempts, self.cancellation(), Some(run))).await
                }
            }
        };
        let output = match ended {
            Ok(Ok(output)) => output,
            Ok(Err(error)) => {
                if let Some((limiter, began)) = limiter.as_ref().zip(counted)
                    && run.is_suspended()
                {
                    limiter.give_back(caller, began);
                }
                return Err(self.returned(error, run));
            }
            Err(error) => return Err(RunError::CutOff(error)),
        };
        let output = self.checked(output).map_err(RunError::Ended)?;
        let output = self.commit(output, context.as_mut(), guard).await?;
        // A hit would skip the tool's question, or repeat actions that it did not take.
        if let Some((cache, key)) = cache
            && !run.status.has_asked()
            && output.actions().is_empty()
        {
            cache.put(key, &output);
        }
        Ok(output)
    }

    /// Settles the effect of an error that the tool gave.
    fn returned(&self, error: ToolError, run: &Run) -> RunError {
        let is_refusal = matches!(error.kind(), ErrorKind::Denied | ErrorKind::Failed)
            && !error.states_effect()
            && run.stopped_at_question();
        if is_refusal {
            // The tool's own error type may have kept only the refusal's text.
            return RunError::Ended(not_run(error.with_kind(ErrorKind::Denied)));
        }
        let error = self.registered.settle_effect(error);
        match error.kind() {
            ErrorKind::Panicked => RunError::CutOff(error),
            _ => RunError::Ended(error),
        }
    }

    pub(super) fn checked(&self, output: Output) -> CallResult {
        let limits = &self.environment.limits;
        self.registered.check_result(&output, limits)?;
        Ok(output)
    }

    /// Neither the timeout nor the cancellation reaches this far: a tool that has finished gets its commit.
    async fn commit(
        &self,
        mut output: Output,
        context: Option<&mut ToolContext>,
        mut guard: Option<&IdempotencyGuard>,
    ) -> Result<Output, RunError> {
        if let Some(context) = context.filter(|context| context.has_staged()) {
            let receipt = guard
                .take_if(|_| context.has_writes())
                .map(|guard| Box::new(guard.receipt(&output)));
            let actions = boxed(|| context.commit_with(receipt))
                .await
                .map_err(uncommitted)?;
            output = output.with_actions(actions);
        }
        if let Some(guard) = guard {
            Box::pin(guard.record(Ok(&output))).await;
        }
        Ok(output)
    }

    fn context(&self, run: &Arc<Run>) -> Option<ToolContext> {
        (self.registered.tool.context_use() != ContextUse::None).then(|| {
            let (store, request) = (self.environment.store.clone(), &self.request);
            let mut context = ToolContext::for_run(store, request.caller.clone(), run.clone());
            context.call_id = request.id.map(Into::into);
            context.idempotency_key = request.idempotency_key.map(Into::into);
            context.progress = request.progress.cloned();
            context
        })
    }
}

fn uncommitted(error: ToolError) -> RunError {
    let error = error.with_effect(Effect::Unknown);
    if error.kind() == ErrorKind::Conflict {
        return RunError::Ended(error);
    }
    let reason = error.message();
    let message = format!("the tool ran, but saving what it wrote failed: {reason}");
    match error.kind() {
        // A commit whose answer was lost may have stored the result, which must not be overwritten.
        ErrorKind::Store => RunError::CutOff(error.with_message(message)),
        _ => RunError::Ended(error.with_message(message)),
    }
}
