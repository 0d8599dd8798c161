//! Keeps a connection's own wake-ups away from the scheduler.
//!
//! hyper wakes its task while handing a request's body from one half of the connection to the
//! other. Tokio takes that for a yield and rouses an idle worker, which finds nothing to do and
//! sleeps again. On a server that is not busy, this costs half as much as the request.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering::AcqRel};
use std::task::{Context, Poll, Wake, Waker};

use futures_util::task::AtomicWaker;

/// A future that wakes itself more often than this means to yield.
const POLLS_IN_A_ROW: usize = 2;

const ASLEEP: u8 = 0;
const POLLING: u8 = 1;
const WOKEN: u8 = 2;

#[derive(Default)]
struct Relay {
    state: AtomicU8,
    task: AtomicWaker,
}

impl Wake for Relay {
    fn wake(self: Arc<Self>) {
        if self.state.swap(WOKEN, AcqRel) == ASLEEP {
            self.task.wake();
        }
    }
}

/// Runs `future`, and polls it again at once if it was woken while being polled.
pub(super) async fn in_place<T>(future: impl Future<Output = T>) -> T {
    let (mut future, relay) = (pin!(future), Arc::<Relay>::default());
    let waker = Waker::from(relay.clone());
    poll_fn(|task| {
        relay.task.register(task.waker());
        for _ in 0..POLLS_IN_A_ROW {
            relay.state.swap(POLLING, AcqRel);
            let polled = future.as_mut().poll(&mut Context::from_waker(&waker));
            if polled.is_ready() || relay.state.swap(ASLEEP, AcqRel) != WOKEN {
                return polled;
            }
        }
        task.waker().wake_by_ref();
        Poll::Pending
    })
    .await
}
