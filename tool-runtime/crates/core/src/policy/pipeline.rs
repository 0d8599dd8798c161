//! The order in which the policies apply to one call.
//!
//! Some steps are boxed to keep each future under 1 KiB, which allocators serve from a thread's
//! own cache.

use std::future::pending;
use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::cache::Cache;
use super::idempotency::IdempotencyGuard;
use super::nesting::Enclosing;
use super::supervise::{isolated, not_cancelled, unless_cancelled};
use super::{CallInfo, Environment, RegisteredTool};
use crate::arguments::Arguments;
use crate::audit;
use crate::context::trail::Trail;
use crate::context::{
    Caller, Cancellation, Dialogue, Ending, Nested, ProgressSink, Run, Setup, ToolContext,
};
use crate::digest::sha256;
use crate::error::{Effect, ErrorKind, ToolError};
use crate::future::poll_once;
use crate::output::Output;
use crate::platform::{BoxFuture, boxed};
use crate::secrets::SecretArguments;
use crate::store::Place;
use crate::tool::ContextUse;

type CallResult = Result<Output, ToolError>;

/// A call whose arguments have passed their schema.
pub(crate) struct Request<'a> {
    pub(crate) arguments: Arguments<'a>,
    pub(crate) caller: &'a Caller,
    pub(crate) id: Option<&'a str>,
    pub(crate) idempotency_key: Option<&'a str>,
    pub(crate) cancellation: Option<&'a Cancellation>,
    pub(crate) progress: Option<&'a ProgressSink>,
    pub(crate) secrets: Option<&'a Arc<SecretArguments>>,
}

struct Pipeline<'a> {
    registered: &'a RegisteredTool,
    environment: &'a Arc<Environment>,
    request: Request<'a>,
    canonical_arguments: OnceLock<String>,
    is_refused_by_hook: AtomicBool,
}

/// How a run that gave no output ended.
enum Failure {
    /// With this error, which a repeat may get too.
    Ended(ToolError),
    /// Nobody knows how far it got, or whether its result was stored.
    CutOff(ToolError),
}

impl RegisteredTool {
    /// Runs a call under every policy. `client_result` is what the client made of a call that was
    /// handed to it, which has only the last steps left.
    ///
    /// The future is large, so plain calls never see it.
    #[inline(never)]
    pub(crate) fn run<'a>(
        &'a self,
        mut request: Request<'a>,
        client_result: Option<Box<CallResult>>,
        environment: &'a Arc<Environment>,
    ) -> BoxFuture<'a, CallResult> {
        // Running a read again does no harm, so its result is not worth storing.
        request.idempotency_key.take_if(|_| !self.may_write());
        let pipeline = Pipeline {
            registered: self,
            environment,
            request,
            canonical_arguments: OnceLock::new(),
            is_refused_by_hook: false.into(),
        };
        boxed(move || async move {
            let nested = Nested::enter();
            let (result, is_parent_suspended) = {
                let work = pin!(pipeline.with_hooks(client_result, nested.as_ref()));
                let mut work = pin!(Nested::outside(work));
                match poll_once(&mut work).await {
                    Some(ended) => ended,
                    None => {
                        let user = pipeline.request.caller.user_id();
                        let bytes = pipeline.request.arguments.bytes_held();
                        let _shares = environment.in_flight.count(user, bytes);
                        work.await
                    }
                }
            };
            drop(nested);
            if is_parent_suspended {
                // The tool that made this call must not take its question for a refusal.
                return pending().await;
            }
            result
        })
    }
}

impl Pipeline<'_> {
    /// Also says whether the call is suspended along with the call that it is nested in.
    async fn with_hooks(
        &self,
        client_result: Option<Box<CallResult>>,
        nested: Option<&Nested>,
    ) -> (CallResult, bool) {
        let (mut result, is_parent_suspended) = match client_result {
            Some(result) => {
                let result = result.and_then(|output| self.checked(output));
                if self.registered.policy().audit || self.registered.policy().confirm {
                    self.record_end(None, &result).await;
                }
                (result, false)
            }
            None => self.until_answered(nested).await,
        };
        for hook in self.environment.operator.hooks.iter().rev() {
            result = result.map_err(|error| error.hiding(self.request.secrets.map(Arc::as_ref)));
            result = hook.after(self.call(), result).await;
        }
        (result, is_parent_suspended)
    }

    /// Runs the call, and again each time that it was suspended for an answer.
    async fn until_answered(&self, nested: Option<&Nested>) -> (CallResult, bool) {
        let inherited = nested.and_then(Nested::dialogue);
        let mut dialogue = inherited.or(self.request.caller.own_dialogue()).cloned();
        let mut is_first = true;
        loop {
            let run = self.new_run(nested, dialogue.clone());
            run.take_trail(self.request.caller, || self.call_fingerprint());
            let result = self.in_turn(&run, is_first).await;
            if self.environment.auditor.is_some() {
                if run.is_suspended() {
                    run.keep_trail(|| self.call_fingerprint());
                    // A failure here leaves the record as it last stood.
                    let _ = run.record(audit::Outcome::Waiting).await;
                } else if run.trail().is_some() || self.is_audited(&result) {
                    self.record_end(run.trail(), &result).await;
                }
            }
            let suspension = match run.end(&result, || self.call_fingerprint()) {
                Ending::Finished => return (result, false),
                Ending::WithParent => return (result, true),
                Ending::Waiting(suspension) => suspension,
            };
            let trail = run.trail().cloned().map(Box::new);
            drop(run);
            let mut answered = Box::pin(suspension.answered(dialogue.get_or_insert_default()));
            let answered = unless_cancelled(self.cancellation(), answered.as_mut()).await;
            if let Err(error) = answered.flatten() {
                let effect = result.err().map_or(Effect::Unknown, |last| last.effect());
                let result = Err(error.with_effect(effect));
                if trail.is_some() || self.is_audited(&result) {
                    self.record_end(trail.as_deref(), &result).await;
                }
                return (result, false);
            }
            is_first = false;
        }
    }

    fn is_audited(&self, result: &CallResult) -> bool {
        let is_audited = |error| self.registered.audits(error);
        result.as_ref().is_err_and(is_audited) || self.is_refused_by_hook.load(Relaxed)
    }

    fn record_end<'a>(
        &'a self,
        trail: Option<&'a Trail>,
        result: &'a CallResult,
    ) -> BoxFuture<'a, ()> {
        (self.registered).record_end(self.call(), trail, result.as_ref(), self.environment)
    }

    async fn in_turn(&self, run: &Arc<Run>, is_first: bool) -> CallResult {
        // Joined before the first wait, so that the order is that of the requests.
        let turn = self.join_session_queue();
        let work = boxed(|| self.admit(run, turn.as_ref(), is_first));
        let Some(turn) = &turn else { return work.await };
        let enclosing = Enclosing::current().and(turn, self.registered.tool.name());
        enclosing.map_err(not_run)?.around(work).await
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
        result.map_err(|(Failure::Ended(error) | Failure::CutOff(error))| error)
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
    async fn settle(&self, guard: &IdempotencyGuard, result: &Result<Output, Failure>, run: &Run) {
        match result {
            Ok(output) => guard.make_room(output, &self.environment.kept).await,
            Err(Failure::Ended(error) | Failure::CutOff(error))
                if error.effect() == Effect::Nothing =>
            {
                guard.release().await;
            }
            Err(_) if run.is_suspended() => run.keep_claim(guard.key()),
            Err(Failure::Ended(error)) if self.registered.may_retry(error) => guard.release().await,
            Err(Failure::Ended(error)) => guard.record(Err(error)).await,
            Err(Failure::CutOff(error)) if error.effect() == Effect::Done => {
                guard.record(Err(error)).await
            }
            Err(Failure::CutOff(_)) => {}
        }
    }

    async fn cached_or_run(
        &self,
        run: &Arc<Run>,
        guard: Option<&IdempotencyGuard>,
    ) -> Result<Output, Failure> {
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
            recorded.map_err(Failure::Ended)?;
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
            .map_err(|error| Failure::Ended(not_run(error)))?;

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
            Err(error) => return Err(Failure::CutOff(error)),
        };
        let output = self.checked(output).map_err(Failure::Ended)?;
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
    fn returned(&self, error: ToolError, run: &Run) -> Failure {
        let is_refusal = matches!(error.kind(), ErrorKind::Denied | ErrorKind::Failed)
            && !error.states_effect()
            && run.stopped_at_question();
        if is_refusal {
            // The tool's own error type may have kept only the refusal's text.
            return Failure::Ended(not_run(error.with_kind(ErrorKind::Denied)));
        }
        let error = self.registered.settle_effect(error);
        match error.kind() {
            ErrorKind::Panicked => Failure::CutOff(error),
            _ => Failure::Ended(error),
        }
    }

    fn checked(&self, output: Output) -> CallResult {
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
    ) -> Result<Output, Failure> {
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

    fn join_session_queue(&self) -> Option<Place> {
        let caller = self.request.caller;
        let session = [caller.app_id(), caller.user_id(), caller.session_id()];
        (self.registered.tool.context_use() == ContextUse::Write)
            .then(|| self.environment.store.queues().join(session.join("\0")))
    }

    fn new_run(&self, nested: Option<&Nested>, dialogue: Option<Dialogue>) -> Arc<Run> {
        let (tool, policy) = (&self.registered.tool, self.registered.policy());
        Run::new(Setup {
            kind: tool.definition().address.noun(),
            tool: self.registered.name.clone(),
            is_approved: self.registered.is_approved,
            has_turn: tool.context_use() == ContextUse::Write,
            is_blocking: policy.blocking,
            is_in_registry: true,
            parent: nested.map(Nested::parent),
            dialogue,
            secrets: self.request.secrets.cloned(),
            auditor: self.environment.auditor.clone(),
        })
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

    fn call(&self) -> CallInfo<'_> {
        CallInfo {
            tool: self.registered.tool.definition(),
            arguments: self.request.arguments,
            caller: self.request.caller,
            id: self.request.id,
            secrets: self.request.secrets,
        }
    }

    fn cancellation(&self) -> Option<&Cancellation> {
        self.request.cancellation
    }

    fn canonical_arguments(&self) -> &str {
        self.canonical_arguments
            .get_or_init(|| self.request.arguments.json().canonical())
    }

    /// Stands for the tool and its arguments.
    fn call_hash(&self) -> String {
        let name = self.registered.tool.name();
        BASE64_STANDARD.encode(sha256(&[name, self.canonical_arguments()]))
    }

    /// Stands for the tool, its arguments and whom it runs for.
    fn call_fingerprint(&self) -> String {
        let address = &self.registered.tool.definition().address;
        let plain = format!("{} {address:?} {:?}", self.call_hash(), self.request.caller);
        match self.request.secrets {
            Some(secrets) => secrets.hash(&plain),
            None => plain,
        }
    }
}

/// The error of a call whose tool did not get to do anything.
fn not_run(error: ToolError) -> ToolError {
    error.with_effect(Effect::Nothing)
}

fn uncommitted(error: ToolError) -> Failure {
    let error = error.with_effect(Effect::Unknown);
    if error.kind() == ErrorKind::Conflict {
        return Failure::Ended(error);
    }
    let reason = error.message();
    let message = format!("the tool ran, but saving what it wrote failed: {reason}");
    match error.kind() {
        // A commit whose answer was lost may have stored the result, which must not be overwritten.
        ErrorKind::Store => Failure::CutOff(error.with_message(message)),
        _ => Failure::Ended(error.with_message(message)),
    }
}
