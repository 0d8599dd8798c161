//! The few combinators that calls need, kept here so that the core depends on no futures crate.

use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Context, Poll};

/// Whichever finishes first; `preferred` when both can.
#[inline]
pub(crate) fn race<T>(
    preferred: impl Future<Output = T>,
    other: impl Future<Output = T>,
) -> impl Future<Output = T> {
    Race { preferred, other }
}

pin_project_lite::pin_project! {
    /// An `async fn` would hold each future twice.
    struct Race<A, B> {
        #[pin]
        preferred: A,
        #[pin]
        other: B,
    }
}

impl<A: Future, B: Future<Output = A::Output>> Future for Race<A, B> {
    type Output = A::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<A::Output> {
        let this = self.project();
        match this.preferred.poll(task) {
            Poll::Pending => this.other.poll(task),
            ready => ready,
        }
    }
}

/// Lets the task's other futures be polled.
pub(crate) async fn yield_once() {
    let mut has_yielded = false;
    poll_fn(|task| {
        if std::mem::replace(&mut has_yielded, true) {
            return Poll::Ready(());
        }
        task.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}

/// The future's output, if it has one without waiting.
#[inline]
pub(crate) fn poll_once<F: Future + Unpin>(
    future: &mut F,
) -> impl Future<Output = Option<F::Output>> {
    poll_fn(|task| match Pin::new(&mut *future).poll(task) {
        Poll::Ready(output) => Poll::Ready(Some(output)),
        Poll::Pending => Poll::Ready(None),
    })
}
