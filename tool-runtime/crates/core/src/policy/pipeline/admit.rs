//! The steps before a tool may run: its turn, hooks, its idempotency key and consent.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::execute::RunError;
use super::{CallResult, Pipeline, not_run};
use crate::context::Run;
use crate::error::{Effect, ToolError};
use crate::output::Output;
use crate::platform::boxed;
use crate::policy::idempotency::IdempotencyGuard;
use crate::policy::nesting::Enclosing;
use crate::policy::supervise::unless_cancelled;
use crate::store::Place;
use crate::tool::ContextUse;

impl Pipeline<'_> {
    pub(super) async fn in_turn(&self, run: &Arc<Run>, is_first: bool) -> CallResult {
        // Joined before the first wait, so that the order is that of the requests.
        let turn = self.join_session_queue();
        let work = boxed(|| self.admit(run, turn.as_ref(), is_first));
        let Some(turn) = &turn else { return work.await };
        let enclosing = Enclosing::current().and(turn, self.registered.tool.name());
        enclosing.map_err(not_run)?.around(work).await
    }

    fn join_session_queue(&self) -> Option<Place> {
        let caller = self.request.caller;
        let session = [caller.app_id(), caller.user_id(), caller.session_id()];
        (self.registered.tool.context_use() == ContextUse::Write)
            .then(|| self.environment.store.queues().join(session.join("\0")))
    }

    /// Everything that may answer a call without running its tool.
    async fn admit(&self, run: &Arc<Run>, turn: Option<&Place>, is_first: bool) -> CallResult {
        let guard = {
            let started = pin!(self.wait_to_start(turn, is_first));
            let started = unless_cancelled(self.cancellation(), started).await;
            started.flatten().map_err(not_run)?
        };
        let may_ask = self.registered.policy().confirm
            || self.registered.tool.context_use() != ContextUse::None;
        let may_record =
            self.environment.auditor.is_some() && (may_ask || self.registered.policy().audit);
        if may_record || may_ask && self.request.caller.can_be_asked() {
            run.show(self.request.arguments.to_document());
        }
        let earlier = run.earlier_outcome(|| self.call_fingerprint());
        if let Some(result) = earlier.and_then(|outcome| outcome.into_result()) {
            return result;
        }
        let unclaimed = guard
            .as_deref()
            .filter(|guard| !run.take_claim(guard.key()));
        if self.registered.policy().confirm {
            // Nobody is asked about a call that would not run anyway.
            if let Some(guard) = unclaimed
                && let Some(result) = Box::pin(guard.earlier()).await.map_err(not_run)?
            {
                return result;
            }
            Box::pin(self.consent(run)).await.map_err(not_run)?;
        }
        if let Some(guard) = unclaimed
            && let Some(result) = Box::pin(guard.claim()).await.map_err(not_run)?
        {
            return result;
        }
        let result = self.cached_or_run(run, guard.as_deref()).await;
        if let Some(guard) = &guard {
            Box::pin(self.settle(guard, &result, run)).await;
        }
        result.map_err(|(RunError::Ended(error) | RunError::CutOff(error))| error)
    }

    async fn wait_to_start(
        &self,
        turn: Option<&Place>,
        is_first: bool,
    ) -> Result<Option<Box<IdempotencyGuard>>, ToolError> {
        let key = self.request.idempotency_key;
        if is_first {
            if key.is_some() || self.registered.policy().confirm {
                let issues = self.registered.tool.verify(self.request.arguments);
                if !issues.is_empty() {
                    return Err(ToolError::invalid_arguments(issues));
                }
            }
            for hook in &self.environment.operator.hooks {
                let verdict = hook.before(self.call()).await;
                verdict.inspect_err(|_| self.is_refused_by_hook.store(true, Relaxed))?;
            }
        }
        if let Some(turn) = turn {
            turn.wait().await;
        }
        let Some(key) = key else { return Ok(None) };
        // Always after the session's turn, so that two calls never wait for each other.
        let (caller, secrets) = (self.request.caller, self.request.secrets);
        let guard =
            IdempotencyGuard::new(key, self.call_hash(), secrets, caller, self.environment)?;
        guard.wait().await;
        Ok(Some(Box::new(guard)))
    }

    async fn consent(&self, run: &Arc<Run>) -> Result<(), ToolError> {
        let caller = self.request.caller;
        if let Some(limiter) = &self.registered.limiter {
            limiter.check(caller)?;
        }
        let asking = pin!(run.consent_to_call(caller));
        unless_cancelled(self.cancellation(), pin!(run.drive(asking))).await?
    }

    /// Decides what a repeat with the same idempotency key gets.
    async fn settle(&self, guard: &IdempotencyGuard, result: &Result<Output, RunError>, run: &Run) {
        match result {
            Ok(output) => guard.make_room(output, &self.environment.kept).await,
            Err(RunError::Ended(error) | RunError::CutOff(error))
                if error.effect() == Effect::Nothing =>
            {
                guard.release().await;
            }
            Err(_) if run.is_suspended() => run.keep_claim(guard.key()),
            Err(RunError::Ended(error)) if self.registered.may_retry(error) => {
                guard.release().await
            }
            Err(RunError::Ended(error)) => guard.record(Err(error)).await,
            Err(RunError::CutOff(error)) if error.effect() == Effect::Done => {
                guard.record(Err(error)).await
            }
            Err(RunError::CutOff(_)) => {}
        }
    }
}
