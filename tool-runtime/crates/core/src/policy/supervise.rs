//! Ends a running tool: on a panic, a timeout or a cancellation.

use std::any::Any;
use std::future::{pending, poll_fn};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use super::RegisteredTool;
use crate::arguments::Arguments;
use crate::context::{Cancellation, Run, Status, ToolContext};
use crate::error::{Effect, ErrorKind, ToolError, excerpt};
use crate::future::{poll_once, race};
use crate::output::Output;
use crate::platform::{Instant, sleep};
use crate::tool::{Invocation, Services, Tool};

impl RegisteredTool {
    /// What `work` gave, or the error for its having been cut off.
    pub(super) async fn supervise<T>(
        &self,
        mut work: impl Future<Output = T> + Unpin,
        cancellation: Option<&Cancellation>,
        run: Option<&Run>,
    ) -> Result<T, ToolError> {
        let status = run.map(|run| &run.status);
        let stop = CancelOnDrop(status.map(|status| status.stop().clone()));
        let ended = {
            let timed = pin!(race(async { Some((&mut work).await) }, async {
                time_out(self.timeout, status).await;
                None
            }));
            unless_cancelled(cancellation, timed).await
        };
        let (kind, mut what) = match ended {
            Ok(Some(result)) => {
                stop.disarm();
                return Ok(result);
            }
            Ok(None) => (
                ErrorKind::Timeout,
                format!(
                    "the tool did not finish within its timeout of {:?}",
                    self.timeout
                ),
            ),
            Err(cancelled) => (ErrorKind::Cancelled, cancelled.message().to_owned()),
        };
        if let Some(status) = status {
            drop(stop);
            // A tool that is waiting for the signal gets to return in its own words.
            if let Some(result) = poll_once(&mut work).await {
                return Ok(result);
            }
            if let Some(error) = crate::sync::locked(&status.if_interrupted).clone() {
                return Err(self.settle_effect(error));
            }
            if let Some(name) = status.with_locks(|locks| locks.awaited().map(str::to_owned)) {
                what += &format!(
                    " while waiting for the lock {:?}, which another call or branch holds",
                    excerpt(&name, 100)
                );
            }
        }
        if self.tool.definition().read_only || run.is_some_and(Run::stopped_at_question) {
            return Err(ToolError::new(kind, what).with_effect(Effect::Nothing));
        }
        what += "; it may have had some or all of its effect";
        Err(ToolError::new(kind, what))
    }
}

/// One attempt at a tool, which goes no further than a question that suspends it.
pub(super) async fn run(
    tool: &Tool,
    arguments: Arguments<'_>,
    context: Option<&mut ToolContext>,
    run: &Arc<Run>,
    services: &Services,
) -> Result<Output, ToolError> {
    let mut work = tool.run(Invocation {
        arguments,
        services,
        context,
    });
    run.drive(work.as_mut()).await
}

/// Waits out `allowed`, not counting the time in which a person is being asked.
async fn time_out(mut allowed: Duration, status: Option<&Status>) {
    let Some(status) = status else {
        return sleep(allowed).await;
    };
    // Only the tool's own task pauses and resumes, and this is polled after it, so it needs no waker.
    let until = |is_paused| {
        poll_fn(move |_| match status.is_paused() == is_paused {
            true => Poll::Ready(true),
            false => Poll::Pending,
        })
    };
    loop {
        until(false).await;
        let (resumed, asked) = (Instant::now(), until(true));
        let expired = async {
            sleep(allowed).await;
            false
        };
        if !race(asked, expired).await {
            return;
        }
        allowed = allowed.saturating_sub(resumed.elapsed());
    }
}

#[inline]
pub(super) fn not_cancelled(cancellation: Option<&Cancellation>) -> Result<(), ToolError> {
    match cancellation {
        Some(cancellation) if cancellation.is_cancelled() => Err(cancelled()),
        _ => Ok(()),
    }
}

/// Runs `work`, unless the signal has come or comes first.
pub(super) async fn unless_cancelled<T>(
    cancellation: Option<&Cancellation>,
    work: Pin<&mut impl Future<Output = T>>,
) -> Result<T, ToolError> {
    not_cancelled(cancellation)?;
    race(async { Ok(work.await) }, async {
        match cancellation {
            Some(cancellation) => cancellation.cancelled().await,
            None => pending().await,
        }
        Err(cancelled())
    })
    .await
}

#[cold]
fn cancelled() -> ToolError {
    ToolError::new(ErrorKind::Cancelled, "the call was cancelled")
}

/// Turns a panic into that call's error.
#[inline]
pub(crate) fn isolated<F>(mut run: F) -> impl Future<Output = F::Output>
where
    F: Future<Output = Result<Output, ToolError>> + Unpin,
{
    poll_fn(move |task| {
        catch_unwind(AssertUnwindSafe(|| Pin::new(&mut run).poll(task)))
            .unwrap_or_else(|panic| Poll::Ready(Err(panicked(&*panic))))
    })
}

/// A panic's text is for the operator: `unwrap` prints whatever the value held.
#[cold]
fn panicked(panic: &(dyn Any + Send)) -> ToolError {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    let text = text.or(panic.downcast_ref::<&str>().copied());
    ToolError::new(ErrorKind::Panicked, "the tool panicked").with_source(text.unwrap_or("panic"))
}

/// Gives a signal when the future that holds this is dropped.
pub(super) struct CancelOnDrop(pub(super) Option<Cancellation>);

impl CancelOnDrop {
    fn disarm(mut self) {
        self.0 = None;
    }
}

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.iter().for_each(Cancellation::cancel);
    }
}
