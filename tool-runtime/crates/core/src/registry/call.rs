//! A call's path: find the tool, read the arguments, run, check the result, commit.

use std::future::{poll_fn, ready};
use std::pin::pin;

use tracing::field::{Empty, debug, display};
use tracing::{Level, Span};

use super::resources::{Target, shaped};
use super::{Call, Registry, Runtime};
use crate::arguments::Input;
use crate::error::{Effect, ErrorKind, ToolError};
use crate::output::Output;
use crate::platform::{BoxFuture, Instant, boxed};
use crate::policy::{CallInfo, Request, isolated};
use crate::schema::Reading;
use crate::tool::Address;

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
    fn run_in_span<'a>(&'a self, mut call: Call<'a>) -> BoxFuture<'a, Result<Output, ToolError>> {
        if !matches!(call.0.target, Target::Tool)
            && let Err(error) = self.resolve(&mut call)
        {
            return Box::pin(ready(Err(error)));
        }
        // A URI holds arguments, which stay out of the span.
        let name = match &call.0.target {
            Target::Found(entry) => entry.tool.name(),
            _ => &call.0.name,
        };
        let id = call.0.id.as_deref();
        let span = tracing::info_span!(
            "tool_call",
            tool = &name[..name.floor_char_boundary(64)],
            id = id.map(|id| &id[..id.floor_char_boundary(128)]),
            user = call.0.caller.user_id(),
            arguments = Empty,
            duration = Empty,
            error = Empty,
            reason = Empty,
        );
        boxed(move || async move {
            let stopwatch = Stopwatch(&span, Instant::now());
            let mut run = pin!(self.dispatch(call, Some(&span)));
            let result = poll_fn(|task| span.in_scope(|| run.as_mut().poll(task))).await;
            drop(stopwatch);
            // Only the kind by default, since a message may quote the arguments.
            result.inspect_err(|error| {
                span.record("error", debug(error.kind()));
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
    fn dispatch<'a>(
        &'a self,
        mut call: Call<'a>,
        span: Option<&'a Span>,
    ) -> impl Future<Output = Result<Output, ToolError>> + 'a {
        async move {
            if span.is_none() && tracing::span_enabled!(Level::INFO) {
                return self.run_in_span(call).await;
            }
            let Runtime {
                environment,
                reading,
                ..
            } = &*self.runtime;
            let call = &mut *call.0;
            let entry = self.locate(call).map_err(refused)?;
            let definition = entry.tool.definition();
            let reading = match definition.address {
                Address::Tool => *reading,
                // URIs and prompts have only text to say a number with.
                _ => Reading::Tolerant,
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
                        Ok(output) => return shaped(output, definition, &call.name),
                        Err(error) => error.reported(),
                    }
                };
                if error.kind() == ErrorKind::Denied {
                    let refused = CallInfo {
                        tool: definition,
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
                caller: &call.caller,
                id: call.id.as_deref(),
                idempotency_key: call.idempotency_key.as_deref(),
                cancellation: call.cancellation.as_ref(),
                progress: call.progress.as_ref(),
                secrets: secrets.as_ref(),
            };
            match isolated(entry.run(request, call.client_result.take(), environment)).await {
                Ok(output) => shaped(output, definition, &call.name),
                Err(error) => Err(error.hiding(secrets.as_deref()).reported()),
            }
        }
    }
}

/// Gives a span its `duration`, even if the call is dropped before its end.
struct Stopwatch<'a>(&'a Span, Instant);

impl Drop for Stopwatch<'_> {
    fn drop(&mut self) {
        self.0.record("duration", debug(self.1.elapsed()));
    }
}

/// The error of a call that did nothing.
#[cold]
pub(super) fn refused(error: ToolError) -> ToolError {
    error.with_effect(Effect::Nothing).reported()
}
