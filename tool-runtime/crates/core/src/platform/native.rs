//! Threads, and the clocks of tokio and the operating system.

use std::pin::Pin;
use std::time::Duration;

pub(crate) use std::time::SystemTime;
pub(crate) use tokio::time::Instant;

/// A boxed future, `Send` wherever there are threads.
pub type BoxFuture<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

/// `Send` wherever there are threads.
pub trait MaybeSend: Send {}

impl<T: Send + ?Sized> MaybeSend for T {}

pub(crate) async fn sleep(duration: Duration) {
    tokio::time::sleep(duration).await;
}
