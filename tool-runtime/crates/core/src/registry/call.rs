//! A call's path: find the tool, read the arguments, run, check the result, commit.

use std::borrow::Cow;
use std::pin::pin;

use tracing::field::{Empty, display};
use tracing::{Instrument, Level, Span};

use super::resources::Target;
use super::{Call, Registry, Runtime};
use crate::arguments::Input;
use crate::error::{Effect, ErrorKind, ToolError};
use crate::output::Output;
use crate::platform::BoxFuture;
use crate::policy::{CallInfo, Request, isolated};
use crate::schema::Reading;

impl Registry {
    /// Calls a tool with JSON text or a `serde_json::Value`, as the default caller.
    ///
    /// # Errors
    /// Every failure is a [`ToolError`] whose text can go back to the model.
    pub fn call<'a>(
        &'a self,
        name: &'a str,
        arguments: impl Into<Input<'a>>,
    ) -> impl Future<Output = Result<Output, ToolError>> + 'a {
        self.run(Call::new(name, arguments))
    }

    /// Runs a call that names its caller, id, idempotency key, cancellation or progress.
    ///
    /// # Errors
    /// As for [`call`](Self::call).
    #[inline]
    pub fn run<'a>(
        &'a self,
        call: Call<'a>,
    ) -> impl Future<Output = Result<Output, ToolError>> + 'a {
        self.dispatch(call, None)
    }

    #[inline(never)]
    fn run_in_span<'a>(&'a self, call: Call<'a>) -> BoxFuture<'a, Result<Output, ToolError>> {
        let span = tracing::info_span!(
            "tool_call",
            tool = &call.name[..call.name.floor_char_boundary(64)],
            id = call
                .id
                .as_deref()
                .map(|id| &id[..id.floor_char_boundary(128)]),
            user = call.caller.user_id(),
            arguments = Empty,
            error = Empty,
            reason = Empty,
        );
        let run = self
            .dispatch(call, Some(span.clone().into()))
            .instrument(span.clone());
        Box::pin(async move {
            // Only the kind by default, since a message may quote the arguments.
            run.await.inspect_err(|error| {
                span.record("error", tracing::field::debug(error.kind()));
                if self.runtime.environment.operator.traces_arguments {
                    let reason = [vec![error.to_string()], error.causes()]
                        .concat()
                        .join(": ");
                    span.record("reason", reason);
                }
            })
        })
    }

    #[inline]
    #[expect(
        clippy::manual_async_fn,
        reason = "an async fn would hold the call twice, and copy it"
    )]
    pub(super) fn dispatch<'a>(
        &'a self,
        mut call: Call<'a>,
        span: Option<Box<Span>>,
    ) -> impl Future<Output = Result<Output, ToolError>> + 'a {
        async move {
            if !matches!(call.target, Target::Tool | Target::Running(_)) {
                return self.run_addressed(call).await;
            }
            if span.is_none() && tracing::span_enabled!(Level::INFO) {
                return self.run_in_span(call).await;
            }
            let Runtime {
                environment,
                reading,
                ..
            } = &*self.runtime;
            let (entry, reading) = match &call.target {
                // URIs and prompts have only text to say a number with.
                Target::Running(entry) => (Cow::Borrowed(entry), Reading::Tolerant),
                _ => (
                    self.entry(&call.name, &call.caller).map_err(refused)?,
                    *reading,
                ),
            };
            let arguments = entry
                .tool
                .read(&mut call.arguments, reading, &environment.limits)
                .map_err(refused)?;
            if let Some(span) = span.filter(|_| environment.operator.traces_arguments) {
                match entry.tool.secrets(arguments, None) {
                    Some(secrets) => span.record("arguments", display(secrets.masked())),
                    None => span.record("arguments", display(arguments)),
                };
            }
            // A client's result is never turned away, since its tool has run.
            if call.client_result.is_none() {
                let in_flight = &environment.in_flight;
                let admitted = in_flight.admit(call.caller.user_id(), arguments.bytes_held());
                admitted.map_err(refused)?;
            }
            if entry.is_plain() && call.idempotency_key.is_none() {
                let cancellation = call.cancellation.as_ref();
                let error = {
                    let run =
                        pin!(entry.run_plain(arguments, &call.caller, cancellation, environment));
                    match isolated(run).await {
                        Ok(output) => return Ok(output),
                        Err(error) => error.reported(),
                    }
                };
                if error.kind() == ErrorKind::Denied {
                    let refused = CallInfo {
                        tool: entry.tool.definition(),
                        arguments,
                        caller: &call.caller,
                        id: call.id.as_deref(),
                        secrets: None,
                    };
                    entry
                        .record_end(refused, None, Err(&error), environment)
                        .await;
                }
                return Err(error);
            }
            let secrets = (entry.tool).secrets(arguments, environment.operator.hash_key.as_ref());
            let request = Request {
                arguments,
                caller: call.caller,
                id: call.id,
                idempotency_key: call.idempotency_key,
                cancellation: call.cancellation,
                progress: call.progress,
                secrets: secrets.clone(),
            };
            let run = entry.run(request, call.client_result, environment);
            let result = isolated(run).await;
            result.map_err(|error| error.hiding(secrets.as_deref()).reported())
        }
    }
}

/// The error of a call that did nothing.
#[cold]
pub(super) fn refused(error: ToolError) -> ToolError {
    error.with_effect(Effect::Nothing).reported()
}
