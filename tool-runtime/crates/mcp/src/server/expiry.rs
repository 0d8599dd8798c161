//! When a caller's credentials end, and its streams with them.

use std::time::SystemTime;

use tool_runtime_core::Caller;

/// When a caller's credentials expire. An authenticator attaches it: `caller.with(ValidUntil(time))`.
///
/// The caller's streams of notifications end then, and its client opens others with new
/// credentials. Calls that have started run on.
#[derive(Clone, Copy, Debug)]
pub struct ValidUntil(pub SystemTime);

/// Completes when the caller's credentials expire, which some never do.
pub(super) async fn expired(caller: &Caller) {
    let end = caller.get().map(|ValidUntil(end)| *end);
    // Read here and not with the token, so that only a stream pays for it.
    #[cfg(feature = "oauth")]
    let end = end.or_else(|| caller.get::<crate::Claims>()?.expiry());
    let Some(end) = end else {
        return std::future::pending().await;
    };
    tokio::time::sleep(end.duration_since(SystemTime::now()).unwrap_or_default()).await;
}
