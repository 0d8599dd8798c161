//! One thread, and JavaScript's clocks.

use std::pin::Pin;
use std::time::Duration;

pub(crate) use web_time::{Instant, SystemTime};

/// A boxed future, `Send` wherever there are threads.
pub type BoxFuture<'a, T> = Pin<Box<dyn Future<Output = T> + 'a>>;

/// `Send` wherever there are threads.
pub trait MaybeSend {}

impl<T: ?Sized> MaybeSend for T {}

/// `setTimeout` fires at once when asked for more than this, which is nearly 25 days.
const LONGEST_TIMER: Duration = Duration::from_millis(i32::MAX as u64);

pub(crate) async fn sleep(duration: Duration) {
    gloo_timers::future::sleep(duration.min(LONGEST_TIMER)).await;
}
