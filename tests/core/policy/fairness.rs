//! No user stops another.

use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use serde_json::{Value, json};
use tool_runtime::{
    Call, Caller, Definition, ErrorKind, Limits, Output, Registry, Tool, ToolContext, ToolError,
    discover, tool,
};

/// Never ends, and so keeps its session's turn.
#[tool]
async fn stall(_text: Option<&str>, _ctx: &mut ToolContext) {
    std::future::pending().await
}

/// Answers at once.
#[tool]
async fn ping(_text: Option<&str>) {}

/// Is rationed.
#[tool(rate_limit = "3/min", rate_limit_per_user = "2/min")]
async fn rationed() {}

type Running<'a> = Pin<Box<dyn Future<Output = Result<Output, ToolError>> + 'a>>;

/// The call's result if it has one at once, or else the call.
fn start<'a>(
    registry: &'a Registry,
    user: &str,
    tool: &'a str,
    arguments: Value,
) -> Result<Result<Output, ToolError>, Running<'a>> {
    let call = Call::new(tool, arguments).caller(Caller::new().user(user));
    let mut running: Running = Box::pin(registry.run(call));
    match running
        .as_mut()
        .poll(&mut Context::from_waker(Waker::noop()))
    {
        Poll::Ready(result) => Ok(result),
        Poll::Pending => Err(running),
    }
}

#[tokio::test]
async fn a_user_who_fills_a_pool_is_the_only_one_refused() {
    let limits = Limits {
        calls_in_flight: 64,
        bytes_in_flight: 1 << 20,
        ..Limits::default()
    };
    for (bytes, room, limit) in [(1, 64, "calls_in_flight"), (100_000, 10, "bytes_in_flight")] {
        let registry = discover!(self).limits(limits).build().unwrap();
        let call = |user, tool| start(&registry, user, tool, json!({ "text": "x".repeat(bytes) }));
        let waiting: Vec<_> = (0..room)
            .map(|_| call("ada", "stall").unwrap_err())
            .collect();
        let refusal = call("ada", "stall").ok().unwrap().unwrap_err();
        assert!(refusal.message().contains(limit), "{refusal}");
        call("bob", "ping").ok().unwrap().unwrap();
        drop(waiting);
        call("ada", "ping").ok().unwrap().unwrap();
    }
}

#[tokio::test(start_paused = true)]
async fn a_rate_limit_can_be_for_each_user() {
    let registry = discover!(self).build().unwrap();
    let mut allowed = Vec::new();
    for user in ["ada", "ada", "ada", "bob", "bob"] {
        let result = start(&registry, user, "rationed", json!({})).ok().unwrap();
        allowed.push(result.map(drop).map_err(|error| error.kind()));
    }
    let refused = Err(ErrorKind::RateLimited);
    assert_eq!(allowed, [Ok(()), Ok(()), refused, Ok(()), refused]);
    tokio::time::advance(std::time::Duration::from_secs(60)).await;
    let again = start(&registry, "ada", "rationed", json!({}));
    again.ok().unwrap().unwrap();
}

#[tokio::test]
async fn a_read_only_tool_made_at_run_time_does_not_queue_behind_writers() {
    let definition = Definition::new("look", "Reads.").read_only();
    let look = Tool::from_fn_with_context(definition, |_: Value, _| Box::pin(async { Ok(()) }));
    let registry = discover!(self).register(look).build().unwrap();
    let _writer = start(&registry, "ada", "stall", json!({})).unwrap_err();
    let looked = start(&registry, "ada", "look", json!({}));
    looked.ok().expect("it did not wait").unwrap();
}
