//! Timeouts, retries, rate limits, caches, threads and hooks. Time is tokio's paused clock.

use std::time::Duration;

use serde_json::json;
use tokio::time::{Instant, advance};
use tool_runtime::{
    Call, CallInfo, Cancellation, ErrorKind, Hook, Output, ToolContext, ToolError, discover, tool,
};

use crate::support::{Effects, caller, counted, kind};

const SECOND: Duration = Duration::from_secs(1);

/// Never returns.
#[tool]
async fn hang() {
    std::future::pending().await
}

#[tokio::test(start_paused = true)]
async fn a_plain_tool_times_out_or_is_cancelled() {
    for (builder, seconds) in [
        (discover!(self), 60),
        (
            discover!(self).policy("hang", |policy| policy.timeout = Some(SECOND)),
            1,
        ),
    ] {
        let began = Instant::now();
        assert_eq!(
            kind(counted(builder).0.call("hang", "{}").await),
            ErrorKind::Timeout
        );
        assert_eq!(began.elapsed().as_secs(), seconds);
    }
    let (registry, _) =
        counted(discover!(self).policy("hang", |policy| policy.timeout = Some(Duration::MAX)));
    assert_eq!(
        registry.get("hang").unwrap().definition().policy.timeout,
        Some(Duration::MAX)
    );
    let signal = Cancellation::new();
    let (result, ()) = tokio::join!(
        registry.run(Call::new("hang", "{}").cancellation(signal.clone())),
        async {
            tokio::task::yield_now().await;
            signal.cancel();
        }
    );
    assert_eq!(kind(result), ErrorKind::Cancelled);
}

/// Fails so many times.
#[tool(idempotent, retries = 3)]
async fn flaky(
    failures: u32,
    wait: Option<u64>,
    #[inject] effects: &Effects,
    ctx: &mut ToolContext,
) -> Result<(), ToolError> {
    ctx.state_mut().update("runs", |runs: u32| runs + 1)?;
    match wait {
        _ if effects.cause() > failures => Ok(()),
        Some(seconds) => Err(ToolError::failed("busy").retry_after(Duration::from_secs(seconds))),
        None => Err(ToolError::failed("broken")),
    }
}

#[tokio::test(start_paused = true)]
async fn only_transient_errors_are_retried_with_growing_pauses() {
    for (arguments, runs, succeeds, millis) in [
        (json!({ "failures": 3, "wait": 0 }), 4, true, 700..=1403),
        (json!({ "failures": 9, "wait": 0 }), 4, false, 700..=1403),
        (json!({ "failures": 1, "wait": 5 }), 2, true, 5100..=5201),
        (json!({ "failures": 1, "wait": u64::MAX }), 1, false, 0..=0),
        (json!({ "failures": 1 }), 1, false, 0..=0),
    ] {
        let ((registry, effects), began) = (counted(discover!(self)), Instant::now());
        let result = registry.call("flaky", &arguments).await;
        assert_eq!(
            (effects.count(), result.is_ok()),
            (runs, succeeds),
            "{arguments}"
        );
        assert!(millis.contains(&began.elapsed().as_millis()), "{arguments}");
        assert!(
            result
                .iter()
                .all(|output| output.actions().state_delta["runs"].json() == "1")
        );
    }
}

#[test]
fn an_override_cannot_make_an_unsafe_tool_repeat() {
    let builder = discover!(self)
        .provide(Effects::default())
        .policy("hang", |policy| policy.retries = 1);
    assert!(
        builder
            .build()
            .unwrap_err()
            .to_string()
            .contains("read-only or idempotent")
    );
}

/// May run twice a minute.
#[tool(rate_limit = "2/min")]
async fn scarce() {}

#[tokio::test(start_paused = true)]
async fn a_rate_limit_says_when_to_try_again_and_spans_subsets() {
    let (registry, _) = counted(discover!(self));
    registry.call("scarce", "{}").await.unwrap();
    advance(20 * SECOND).await;
    registry.call("scarce", "{}").await.unwrap();
    for wait in [40, 20] {
        let error = registry
            .only(["scarce"])
            .unwrap()
            .call("scarce", "{}")
            .await
            .unwrap_err();
        assert_eq!(
            (error.kind(), error.retry_delay()),
            (ErrorKind::RateLimited, Some(wait * SECOND))
        );
        assert!(
            error
                .to_string()
                .ends_with(&format!("try again in {wait}s")),
            "{error}"
        );
        advance(wait * SECOND).await;
        registry.call("scarce", "{}").await.unwrap();
    }
}

/// Counts its runs.
#[tool(read_only, cache = "60s")]
async fn quote(id: u32, #[inject] effects: &Effects) -> Result<u32, String> {
    let run = effects.cause();
    if id == 0 {
        Err("no such thing".into())
    } else {
        Ok(run)
    }
}

/// Names its session.
#[tool(read_only, cache = "60s")]
async fn whoami(ctx: &ToolContext) -> String {
    ctx.caller().session_id().to_owned()
}

#[tokio::test(start_paused = true)]
async fn a_cache_serves_one_user_for_a_while() {
    let (registry, effects) = counted(discover!(self));
    let run = async |user, arguments| {
        let result = registry
            .run(Call::new("quote", arguments).caller(caller(user, "s")))
            .await;
        result.ok().map(|output| output.parse::<u32>().unwrap())
    };
    assert_eq!(
        [
            run("ada", r#"{"id":1}"#).await,
            run("ada", r#"{ "id": "1" }"#).await
        ],
        [Some(1); 2]
    );
    assert_eq!(
        [
            run("bob", r#"{"id":1}"#).await,
            run("ada", r#"{"id":2}"#).await
        ],
        [Some(2), Some(3)]
    );
    assert_eq!(
        [
            run("ada", r#"{"id":0}"#).await,
            run("ada", r#"{"id":0}"#).await
        ],
        [None; 2]
    );
    assert_eq!(effects.count(), 5, "errors are not kept");
    advance(60 * SECOND).await;
    assert_eq!(run("ada", r#"{"id":1}"#).await, Some(6));

    for session in ["one", "two"] {
        let output = registry
            .run(Call::new("whoami", "{}").caller(caller("ada", session)))
            .await;
        assert_eq!(output.unwrap().to_text(), session);
    }
}

#[tokio::test(start_paused = true)]
async fn a_full_cache_drops_its_oldest() {
    let (registry, effects) = counted(discover!(self));
    for id in (1..=1025).chain([1025, 2, 1]) {
        registry.call("quote", json!({ "id": id })).await.unwrap();
    }
    assert_eq!(effects.count(), 1026);
}

/// Keeps its thread until another tool has run, or it is cancelled.
#[tool(blocking)]
async fn grind(#[inject] effects: &Effects, ctx: &mut ToolContext) -> Result<(), ToolError> {
    effects.cause();
    while effects.count() < 2 && !ctx.is_cancelled() {
        std::thread::sleep(Duration::from_millis(1));
    }
    effects.cause();
    ctx.state_mut().set("done", true)
}

#[tokio::test]
async fn a_blocking_tool_holds_up_nobody_even_on_one_thread() {
    let (registry, _) = counted(discover!(self));
    let results = registry
        .run_batch([Call::new("grind", "{}"), Call::new("quote", r#"{"id":1}"#)])
        .await;
    assert!(
        results[0]
            .as_ref()
            .unwrap()
            .actions()
            .state_delta
            .contains_key("done")
    );
}

#[tokio::test]
async fn a_blocking_tool_learns_that_its_call_was_dropped_and_commits_nothing() {
    let (registry, effects) = counted(discover!(self));
    tokio::select! {
        result = registry.call("grind", "{}") => panic!("{result:?}"),
        () = effects.reach(1) => {}
    }
    effects.reach(2).await;
    assert!(
        registry
            .store()
            .list(&Default::default())
            .await
            .unwrap()
            .is_empty()
    );
}

/// Refuses one session, and signs every result.
struct Guard(&'static str);

impl Hook for Guard {
    async fn before(&self, call: CallInfo<'_>) -> Result<(), ToolError> {
        assert_ne!(call.arguments.field::<u32>("id")?, 13);
        match call.caller.session_id() == self.0 {
            true => Err(ToolError::new(ErrorKind::Denied, self.0)),
            false => Ok(()),
        }
    }

    async fn after(
        &self,
        _: CallInfo<'_>,
        result: Result<Output, ToolError>,
    ) -> Result<Output, ToolError> {
        Ok(Output::text(format!("{} {}", result?.to_text(), self.0)))
    }
}

#[tokio::test]
async fn hooks_wrap_every_call_even_a_cached_one() {
    let (registry, _) = counted(discover!(self).hook(Guard("outer")).hook(Guard("inner")));
    let call = |session, id| {
        registry.run(Call::new("quote", json!({ "id": id })).caller(caller("ada", session)))
    };
    for _ in 0..2 {
        assert_eq!(call("fine", 1).await.unwrap().to_text(), "1 inner outer");
    }
    assert_eq!(kind(call("inner", 1).await), ErrorKind::Denied);
    assert_eq!(kind(call("fine", 13).await), ErrorKind::Panicked);
}
