//! The order in which the policies apply to one call: here its runs, then `admit`, then `execute`.
//!
//! Some steps are boxed to keep each future under 1 KiB, which allocators serve from a thread's
//! own cache.

mod admit;
mod execute;

use std::future::pending;
use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::supervise::unless_cancelled;
use super::{CallInfo, Environment, RegisteredTool};
use crate::arguments::Arguments;
use crate::audit;
use crate::context::trail::Trail;
use crate::context::{Caller, Cancellation, Dialogue, Ending, Nested, ProgressSink, Run, Setup};
use crate::digest::sha256;
use crate::error::{Effect, ToolError};
use crate::future::poll_once;
use crate::output::Output;
use crate::platform::{BoxFuture, boxed};
use crate::secrets::SecretArguments;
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
