//! The order in which the policies apply to one call.

use std::pin::pin;
use std::sync::{Arc, OnceLock};

use super::cache::Cache;
use super::nesting::Enclosing;
use super::once::Once;
use super::supervise::{isolated, not_cancelled, unless_cancelled};
use super::{CallInfo, Environment, Governed};
use crate::arguments::Arguments;
use crate::context::{
    Caller, Cancellation, Consent, Decision, Link, ProgressSink, SharedApprover, Status,
    ToolContext,
};
use crate::error::{ErrorKind, ToolError};
use crate::output::{Actions, Output};
use crate::platform::BoxFuture;
use crate::store::Turn;
use crate::tool::ContextUse;

/// A call whose arguments have passed their schema.
pub(crate) struct Request<'a> {
    pub(crate) arguments: Arguments<'a>,
    pub(crate) caller: Caller,
    pub(crate) id: Option<String>,
    pub(crate) idempotency_key: Option<String>,
    pub(crate) cancellation: Option<Cancellation>,
    pub(crate) progress: Option<ProgressSink>,
}

struct Pipeline<'a> {
    governed: &'a Governed,
    environment: &'a Arc<Environment>,
    request: Request<'a>,
    canonical_arguments: OnceLock<Arc<str>>,
}

/// How a run that gave no output ended, which decides what becomes of its idempotency key.
enum Failure {
    /// It stopped before any effect: it never began, or got no further than asking for consent.
    Harmless(ToolError),
    /// It ended with this error, which a repeat gets too.
    Final(ToolError),
    /// Nobody knows how far it got.
    CutOff(ToolError),
}

impl Governed {
    /// Runs a call under every policy. The future is large, so plain calls never see it.
    #[inline(never)]
    pub(crate) fn run<'a>(
        &'a self,
        request: Request<'a>,
        environment: &'a Arc<Environment>,
    ) -> BoxFuture<'a, Result<Output, ToolError>> {
        let pipeline = Pipeline {
            governed: self,
            environment,
            request,
            canonical_arguments: OnceLock::new(),
        };
        Box::pin(async move {
            let _slot = environment.in_flight.count();
            let mut result = pipeline.in_turn().await;
            for hook in environment.operator.hooks.iter().rev() {
                result = hook.after(pipeline.call(), result).await;
            }
            result
        })
    }
}

impl Pipeline<'_> {
    async fn in_turn(&self) -> Result<Output, ToolError> {
        // Joined before the first wait, so that the order is that of the requests.
        let turn = self.session_turn();
        let run = pin!(self.admit(turn.as_ref()));
        let Some(turn) = &turn else { return run.await };
        let enclosing = Enclosing::current().and(turn, self.governed.tool.name())?;
        enclosing.around(run).await
    }

    /// Everything that may answer a call without running its tool.
    async fn admit(&self, turn: Option<&Turn>) -> Result<Output, ToolError> {
        let once = unless_cancelled(self.cancellation(), self.wait_to_start(turn)).await??;
        let consent = self.consent();
        if self.governed.policy().confirm {
            // Nobody is asked about a call that would not run anyway.
            if let Some(once) = &once
                && let Some(output) = once.earlier().await?
            {
                return Ok(output);
            }
            self.governed
                .limiter
                .iter()
                .try_for_each(|limiter| limiter.check())?;
            let decision =
                unless_cancelled(self.cancellation(), consent.ask(&self.request.caller, None))
                    .await?;
            consent.enforce(decision)?;
        }
        let Some(once) = once else {
            return self
                .cached_or_run(consent, None)
                .await
                .map_err(Failure::into_error);
        };
        if let Some(output) = once.claim().await? {
            return Ok(output);
        }
        let failure = match self.cached_or_run(consent, Some(&once)).await {
            Ok(output) => return Ok(output),
            Err(failure) => failure,
        };
        match &failure {
            Failure::Harmless(_) => once.release().await,
            Failure::Final(error) if error.is_transient() && self.governed.is_repeatable() => {
                once.release().await
            }
            Failure::Final(error) => once.record(Err(error)).await,
            Failure::CutOff(_) => {}
        }
        Err(failure.into_error())
    }

    async fn wait_to_start(&self, turn: Option<&Turn>) -> Result<Option<Once>, ToolError> {
        let key = self.request.idempotency_key.as_deref();
        if key.is_some() || self.governed.policy().confirm {
            let issues = self.governed.tool.verify(self.request.arguments);
            if !issues.is_empty() {
                return Err(ToolError::invalid_arguments(issues));
            }
        }
        for hook in &self.environment.operator.hooks {
            hook.before(self.call()).await?;
        }
        if let Some(turn) = turn {
            turn.wait().await;
        }
        let Some(key) = key else { return Ok(None) };
        // Always after the session's turn, so that two calls never wait for each other.
        let once = Once::new(
            key,
            self.call(),
            self.canonical_arguments(),
            self.environment,
        )?;
        once.wait().await;
        Ok(Some(once))
    }

    async fn cached_or_run(
        &self,
        consent: Consent,
        once: Option<&Once>,
    ) -> Result<Output, Failure> {
        let Governed {
            tool,
            cache,
            limiter,
            ..
        } = self.governed;
        let cache = cache.as_ref().map(|cache| {
            (
                cache,
                Cache::key(self.call(), tool.context_use(), self.canonical_arguments()),
            )
        });
        if let Some(output) = cache.as_ref().and_then(|(cache, key)| cache.get(key)) {
            return self.commit(output, None, once).await;
        }
        not_cancelled(self.cancellation()).map_err(Failure::Harmless)?;
        let counted = limiter
            .as_ref()
            .map(|limiter| limiter.take())
            .transpose()
            .map_err(Failure::Harmless)?;

        let mut context = self.context(consent);
        let link = context.as_ref().map(|context| context.link.clone());
        let attempts = isolated(Box::pin(self.governed.attempts(
            self.request.arguments,
            &mut context,
            self.environment,
        )));
        let ended = self
            .governed
            .supervise(attempts, self.cancellation(), link.as_ref())
            .await;
        let status = |holds: fn(&Status) -> bool| {
            link.as_ref()
                .is_some_and(|link| holds(&link.status.borrow()))
        };
        let output = match ended {
            Ok(Ok(output)) => output,
            Ok(Err(error)) if status(|status| status.ask_first.is_some()) => {
                limiter
                    .iter()
                    .zip(counted)
                    .for_each(|(limiter, began)| limiter.give_back(began));
                return Err(Failure::Harmless(error));
            }
            Ok(Err(error)) => return Err(Failure::returned(error, link.as_ref())),
            Err(error)
                if status(|status| {
                    status.asked && !status.approved && status.refusal.is_none()
                }) =>
            {
                return Err(Failure::Harmless(error));
            }
            Err(error) => return Err(Failure::CutOff(error)),
        };

        tool.check_result(&output, &self.environment.limits)
            .map_err(Failure::Final)?;
        let output = self.commit(output, context, once).await?;
        // A hit would skip the tool's question, or repeat actions that it did not take.
        if let Some((cache, key)) =
            cache.filter(|_| !status(|status| status.asked) && *output.actions() == Actions::NONE)
        {
            cache.put(key, &output);
        }
        Ok(output)
    }

    /// Neither the timeout nor the cancellation reaches this far: a tool that has finished gets its commit.
    async fn commit(
        &self,
        mut output: Output,
        context: Option<ToolContext>,
        mut once: Option<&Once>,
    ) -> Result<Output, Failure> {
        if let Some(mut context) = context {
            let receipt = once
                .take_if(|_| context.has_writes())
                .map(|once| once.receipt(&output));
            output = output.with_actions(
                context
                    .commit_with(receipt)
                    .await
                    .map_err(Failure::uncommitted)?,
            );
        }
        if let Some(once) = once {
            once.record(Ok(&output)).await;
        }
        Ok(output)
    }

    fn session_turn(&self) -> Option<Turn> {
        let caller = &self.request.caller;
        let session = (caller.app_id(), caller.user_id(), caller.session_id());
        (self.governed.tool.context_use() == ContextUse::Write)
            .then(|| self.environment.store.turns().join(format!("{session:?}")))
    }

    fn consent(&self) -> Consent {
        let governed = self.governed;
        let may_ask = governed.policy().confirm || governed.tool.context_use() != ContextUse::None;
        let approver = match governed.is_approved {
            true => Some(Arc::new(Decision::Approve) as SharedApprover),
            false => self.request.caller.shared_approver().cloned(),
        };
        Consent {
            tool: governed.tool.name().to_owned(),
            approver: approver
                .filter(|_| may_ask)
                .map(|approver| (approver, Arc::new(self.request.arguments.to_document()))),
        }
    }

    fn context(&self, consent: Consent) -> Option<ToolContext> {
        (self.governed.tool.context_use() != ContextUse::None).then(|| {
            let mut context = ToolContext::for_call(
                self.environment.store.clone(),
                self.request.caller.clone(),
                consent,
            );
            context.call_id = self.request.id.clone();
            context.progress = self.request.progress.clone();
            context
        })
    }

    fn call(&self) -> CallInfo<'_> {
        let Request {
            arguments,
            caller,
            id,
            ..
        } = &self.request;
        CallInfo {
            tool: self.governed.tool.definition(),
            arguments: *arguments,
            caller,
            id: id.as_deref(),
        }
    }

    fn cancellation(&self) -> Option<&Cancellation> {
        self.request.cancellation.as_ref()
    }

    fn canonical_arguments(&self) -> &Arc<str> {
        self.canonical_arguments
            .get_or_init(|| self.request.arguments.json().canonical().into())
    }
}

impl Failure {
    fn returned(error: ToolError, link: Option<&Link>) -> Self {
        let status = link.map(|link| link.status.borrow());
        let refusal = status
            .filter(|status| !status.approved)
            .and_then(|status| status.refusal.clone());
        match (error.kind(), refusal) {
            (ErrorKind::Denied, Some(_)) => Self::Harmless(error),
            // The refusal itself, turned into text on its way through the tool's own error type.
            (ErrorKind::Failed, Some(refusal)) if error.message().contains(refusal.message()) => {
                Self::Harmless(refusal.with_message(error.message().to_owned()))
            }
            (ErrorKind::Panicked, _) => Self::CutOff(error),
            _ => Self::Final(error),
        }
    }

    fn uncommitted(error: ToolError) -> Self {
        match error.kind() {
            ErrorKind::Conflict => Self::Final(error),
            kind => {
                let message = format!(
                    "the tool ran, but saving what it wrote failed: {}",
                    error.message()
                );
                let error = error.with_message(message);
                // A commit whose answer was lost may have stored the result, which must not be overwritten.
                if kind == ErrorKind::Store {
                    Self::CutOff(error)
                } else {
                    Self::Final(error)
                }
            }
        }
    }

    fn into_error(self) -> ToolError {
        let (Self::Harmless(error) | Self::Final(error) | Self::CutOff(error)) = self;
        error
    }
}
