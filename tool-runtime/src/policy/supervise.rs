//! Ends a running tool: on a panic, a timeout, a cancellation or "ask first".

use std::any::Any;
use std::future::{pending, poll_fn};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::{Pin, pin};
use std::task::Poll;
use std::time::Duration;

use super::Governed;
use crate::arguments::Arguments;
use crate::context::{Cancellation, Link, ToolContext};
use crate::error::{ErrorKind, ToolError, excerpt};
use crate::output::Output;
use crate::platform::{Instant, sleep};
use crate::tool::{Invocation, Services, Tool};

impl Governed {
    /// What `run` gave, or the error for its having been cut off.
    pub(super) async fn supervise<T>(
        &self,
        run: impl Future<Output = T>,
        cancellation: Option<&Cancellation>,
        link: Option<&Link>,
    ) -> Result<T, ToolError> {
        let mut run = pin!(run);
        let stop = CancelOnDrop(link.map(|link| link.stop.clone()));
        let timed = first(async { Some(run.as_mut().await) }, async {
            time_out(self.timeout, link).await;
            None
        });
        let (kind, mut what) = match unless_cancelled(cancellation, timed).await {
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
        if let Some(link) = link {
            drop(stop);
            // A tool that is waiting for the signal gets to return in its own words.
            if let Some(result) = poll_once(&mut run).await {
                return Ok(result);
            }
            let status = link.status.borrow();
            if let Some(error) = status.if_interrupted.clone() {
                return Err(error);
            }
            if let Some(name) = status.awaited_locks.first() {
                what += &format!(
                    " while waiting for the lock {:?}, which it or another call holds",
                    excerpt(name, 100)
                );
            }
        }
        let caution = if self.tool.definition().read_only {
            ""
        } else {
            "; it may have had some or all of its effect"
        };
        Err(ToolError::new(kind, what + caution))
    }
}

/// One run of a tool, which goes no further than a `confirm` that was answered with "ask first".
pub(super) async fn run(
    tool: &Tool,
    arguments: Arguments<'_>,
    context: Option<&mut ToolContext>,
    services: &Services,
) -> Result<Output, ToolError> {
    let link = context.as_ref().map(|context| context.link.clone());
    let mut run = tool.run(Invocation {
        arguments,
        services,
        context,
    });
    poll_fn(|task| {
        let step = run.as_mut().poll(task);
        let ask_first = link
            .as_ref()
            .and_then(|link| link.status.borrow().ask_first.clone());
        ask_first.map_or(step, |error| Poll::Ready(Err(error)))
    })
    .await
}

/// Waits out `allowed`, not counting the time in which a person is being asked.
async fn time_out(mut allowed: Duration, link: Option<&Link>) {
    let Some(link) = link else {
        return sleep(allowed).await;
    };
    let mut status = link.status.subscribe();
    loop {
        let _ = status.wait_for(|status| status.open_questions == 0).await;
        let resumed = Instant::now();
        let asked = async {
            status
                .wait_for(|status| status.open_questions > 0)
                .await
                .is_ok()
        };
        let expired = async {
            sleep(allowed).await;
            false
        };
        if !first(asked, expired).await {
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
    work: impl Future<Output = T>,
) -> Result<T, ToolError> {
    not_cancelled(cancellation)?;
    first(async { Ok(work.await) }, async {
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

/// Whichever finishes first; `preferred` when both can.
async fn first<T>(preferred: impl Future<Output = T>, other: impl Future<Output = T>) -> T {
    let (mut preferred, mut other) = (pin!(preferred), pin!(other));
    poll_fn(|task| match preferred.as_mut().poll(task) {
        Poll::Pending => other.as_mut().poll(task),
        ready => ready,
    })
    .await
}

#[inline]
pub(super) fn poll_once<F: Future + Unpin>(
    future: &mut F,
) -> impl Future<Output = Option<F::Output>> {
    poll_fn(|task| match Pin::new(&mut *future).poll(task) {
        Poll::Ready(output) => Poll::Ready(Some(output)),
        Poll::Pending => Poll::Ready(None),
    })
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
