//! Streams under an app's own authenticator, whose logins expire.

use std::time::{Duration, SystemTime};

use axum::http::request::Parts;
use tokio::time::timeout;
use tool_runtime::Caller;
use tool_runtime::mcp::{Authenticator, Rejection, ValidUntil};
use tool_runtime_tests::registry_of;

use crate::support::Mounted;

const MINUTE: Duration = Duration::from_secs(60);

struct Logins(Option<SystemTime>);

impl Authenticator for Logins {
    async fn authenticate(&self, _: &Parts) -> Result<Caller, Rejection> {
        let ada = Caller::new().user("ada");
        Ok(match self.0 {
            Some(end) => ada.with(ValidUntil(end)),
            None => ada,
        })
    }
}

#[tokio::test(start_paused = true)]
async fn a_stream_lasts_as_long_as_its_authenticator_says() {
    let now = SystemTime::now();
    for (end, ends_within_the_hour) in [
        (Some(now - MINUTE), true),
        (Some(now + 50 * MINUTE), true),
        (Some(now + 70 * MINUTE), false),
        (None, false),
    ] {
        let mut stream = Mounted::new(&registry_of([]), Logins(end)).listen("").await;
        assert_eq!(stream.status, 200);
        let reading = async { while stream.next().await.is_some() {} };
        let has_ended = timeout(60 * MINUTE, reading).await.is_ok();
        assert_eq!(has_ended, ends_within_the_hour, "{end:?}");
    }
}
