//! A call's path: find the tool, read the arguments, run, check the result, commit.

use std::any::Any;
use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::Poll;

use super::{Call, Registry, Runtime};
use crate::arguments::{Arguments, Input};
use crate::context::ToolContext;
use crate::error::{ErrorKind, ToolError};
use crate::limits::exceeded;
use crate::output::Output;
use crate::tool::{ContextUse, Invocation};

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
    pub async fn run(&self, call: Call<'_>) -> Result<Output, ToolError> {
        let runtime = &*self.runtime;
        let entry = self.catalog().find(&call.name)?.clone();
        let _slot = Slot::take(runtime)?;
        let tool = &entry.tool;
        let document = tool.read(call.arguments, runtime.reading, &runtime.limits)?;
        let mut context = (tool.context_use() != ContextUse::None)
            .then(|| Box::new(ToolContext::on_store(runtime.store.clone(), call.caller)));
        let invocation = Invocation {
            arguments: Arguments::new(&document),
            services: &runtime.services,
            context: context.as_deref_mut(),
        };
        let output = isolated(async { tool.run(invocation).await }).await?;
        tool.check_result(&output, &runtime.limits)?;
        match &mut context {
            Some(context) => Ok(output.with_actions(Box::pin(context.commit()).await?)),
            None => Ok(output),
        }
    }
}

/// Turns a panic into that call's error.
async fn isolated(
    run: impl Future<Output = Result<Output, ToolError>>,
) -> Result<Output, ToolError> {
    let mut run = pin!(run);
    poll_fn(|task| {
        catch_unwind(AssertUnwindSafe(|| run.as_mut().poll(task)))
            .unwrap_or_else(|panic| Poll::Ready(Err(panicked(&*panic))))
    })
    .await
}

/// A panic's text is for the operator: `unwrap` prints whatever the value held.
#[cold]
fn panicked(panic: &(dyn Any + Send)) -> ToolError {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    let text = text.or(panic.downcast_ref::<&str>().copied());
    ToolError::new(ErrorKind::Panicked, "the tool panicked").with_source(text.unwrap_or("panic"))
}

/// One of the calls that may be in flight.
struct Slot<'a>(&'a AtomicUsize);

impl<'a> Slot<'a> {
    #[inline]
    fn take(runtime: &'a Runtime) -> Result<Self, ToolError> {
        let (taken, limit) = (
            runtime.in_flight.fetch_add(1, Ordering::Relaxed),
            runtime.limits.calls_in_flight,
        );
        let slot = Self(&runtime.in_flight);
        if taken >= limit {
            return Err(
                exceeded("too many calls are running", "calls_in_flight", limit).transient(),
            );
        }
        Ok(slot)
    }
}

impl Drop for Slot<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}
