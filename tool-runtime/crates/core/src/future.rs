//! The few combinators that calls need, kept here so that the core depends on no futures crate.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::task::Poll;

/// Whichever finishes first; `preferred` when both can.
pub(crate) async fn race<T>(
    preferred: impl Future<Output = T>,
    other: impl Future<Output = T>,
) -> T {
    let (mut preferred, mut other) = (pin!(preferred), pin!(other));
    poll_fn(|task| match preferred.as_mut().poll(task) {
        Poll::Pending => other.as_mut().poll(task),
        ready => ready,
    })
    .await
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
