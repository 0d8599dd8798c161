//! A context inside a registry: commits, order, actions, progress and cancellation.

use std::future::pending;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::json;
use tool_runtime::{
    Artifact, Call, Caller, Cancellation, ErrorKind, Progress, Scope, ToolContext, ToolError,
    discover, tool,
};

use crate::support::{Effects, Place, caller, counted, kind};

on_every_store!(
    a_failed_call_leaves_only_its_journal,
    writers_of_a_session_run_in_request_order,
    a_conflict_does_not_run_the_tool_again,
    a_cut_off_holder_leaves_its_record_for_the_next,
);

/// Writes everything, then ends badly.
#[tool]
async fn write_and_fail(how: &str, ctx: &mut ToolContext) -> Result<f64, ToolError> {
    ctx.state_mut().set("user:n", 1)?;
    ctx.artifacts_mut().save("file", Artifact::text("x"))?;
    ctx.memory_mut().add("text")?;
    ctx.journal(Scope::App).put(how, &()).await?;
    match how {
        "error" => Err(ToolError::failed("no")),
        "panic" => panic!("no"),
        _ => Ok(f64::NAN),
    }
}

async fn a_failed_call_leaves_only_its_journal(place: Place) {
    let (registry, _) = counted(discover!(self).store(place.store.clone()));
    for how in ["error", "nan", "panic"] {
        registry
            .call("write_and_fail", json!({ "how": how }))
            .await
            .unwrap_err();
    }
    let stored = place.store.list(&Default::default()).await.unwrap();
    assert_eq!(
        Vec::from_iter(stored.iter().map(|entry| &entry.key.name)),
        ["error", "nan", "panic"]
    );
}

/// Appends by reading and setting, which is only safe in turn.
#[tool]
async fn append(item: u32, ctx: &mut ToolContext) -> Result<(), ToolError> {
    let mut items: Vec<u32> = ctx.state().get("items").await?.unwrap_or_default();
    for _ in 0..item % 3 {
        tokio::task::yield_now().await;
    }
    items.push(item);
    ctx.state_mut().set("items", items)
}

async fn writers_of_a_session_run_in_request_order(place: Place) {
    let (registry, _) = counted(discover!(self).store(place.store.clone()));
    let results = registry
        .run_batch((0..200).map(|item| Call::new("append", json!({ "item": item }))))
        .await;
    assert!(results.iter().all(Result::is_ok));
    let items = place
        .context_for(Caller::new())
        .state()
        .get::<Vec<u32>>("items")
        .await;
    assert_eq!(items.unwrap(), Some(Vec::from_iter(0..200)));
}

/// Reads, waits until two calls have, and sets.
#[tool(idempotent, retries = 3)]
async fn race_to_set(#[inject] effects: &Effects, ctx: &mut ToolContext) -> Result<(), ToolError> {
    let n: u32 = ctx.state().get("app:n").await?.unwrap_or(0);
    effects.cause();
    effects.reach(2).await;
    ctx.state_mut().set("app:n", n + 1)
}

async fn a_conflict_does_not_run_the_tool_again(place: Place) {
    let (registry, effects) = counted(discover!(self).store(place.store.clone()));
    let calls =
        ["one", "two"].map(|session| Call::new("race_to_set", "{}").caller(caller("ada", session)));
    let errors = registry
        .run_batch(calls)
        .await
        .into_iter()
        .filter_map(Result::err);
    assert_eq!(
        Vec::from_iter(errors.map(|error| error.kind())),
        [ErrorKind::Conflict]
    );
    assert_eq!(effects.count(), 2);
}

/// Is cancelled just as it writes its record.
#[tool]
async fn sign(ctx: &ToolContext) -> Result<(), ToolError> {
    let _wallet = ctx.lock("wallet").await?;
    ctx.if_interrupted(ToolError::new(ErrorKind::OutcomeUnknown, "transaction 0x1"));
    ctx.caller().get::<Cancellation>().unwrap().cancel();
    ctx.journal(Scope::Store).put("signed", "0x1").await?;
    pending().await
}

async fn a_cut_off_holder_leaves_its_record_for_the_next(place: Place) {
    let (registry, _) = counted(discover!(self).store(place.store.clone()));
    let signal = Cancellation::new();
    let call = Call::new("sign", "{}")
        .caller(Caller::new().with(signal.clone()))
        .cancellation(signal);
    assert_eq!(
        registry.run(call).await.unwrap_err().to_string(),
        "transaction 0x1"
    );

    let next = ToolContext::on_store(place.reopened(), Caller::new());
    let _wallet = next.lock("wallet").await.unwrap();
    assert_eq!(
        next.journal(Scope::Store).get("signed").await.unwrap(),
        Some("0x1".to_owned())
    );
}

/// Returns once two calls are running.
#[tool]
async fn meet(#[inject] effects: &Effects, _ctx: &ToolContext) {
    effects.cause();
    effects.reach(2).await;
}

#[tokio::test(start_paused = true)]
async fn readers_run_alongside_each_other_and_a_writer() {
    for other in ["meet", "race_to_set"] {
        let (registry, _) = counted(discover!(self));
        let results = registry
            .run_batch([Call::new(other, "{}"), Call::new("meet", "{}")])
            .await;
        assert!(results.iter().all(Result::is_ok), "{results:?}");
    }
}

/// Takes one action.
#[tool]
async fn act(action: &str, ctx: &mut ToolContext) -> Result<String, ToolError> {
    match action {
        "escalate" => ctx.escalate(),
        "skip" => ctx.skip_summarization(),
        "fail" => return Err(ToolError::failed("no")),
        agent => ctx.transfer_to_agent(agent),
    }
    ctx.state_mut().set(action, true)?;
    ctx.progress(Progress::new(1).of(2).message(action));
    Ok(format!(
        "{:?} {:?}",
        ctx.call_id(),
        ctx.caller().agent_name()
    ))
}

#[tokio::test]
async fn a_batch_keeps_every_calls_actions_and_progress() {
    let (registry, _) = counted(discover!(self));
    let reports = Arc::new(Mutex::new(Vec::new()));
    let calls = ["escalate", "fail", "billing", "skip"].map(|action| {
        let reports = reports.clone();
        let call = Call::new("act", json!({ "action": action }))
            .id(action)
            .caller(Caller::new().agent("root"));
        call.progress(move |progress| reports.lock().unwrap().extend(progress.message))
    });
    let [escalate, fail, transfer, skip] = registry.run_batch(calls).await.try_into().unwrap();
    let (escalate, transfer, skip) = (escalate.unwrap(), transfer.unwrap(), skip.unwrap());
    assert_eq!(kind(fail), ErrorKind::Failed);
    assert_eq!(escalate.to_text(), r#"Some("escalate") Some("root")"#);
    assert!(
        escalate.actions().escalate
            && !transfer.actions().escalate
            && skip.actions().skip_summarization
    );
    assert_eq!(
        transfer.actions().transfer_to_agent.as_deref(),
        Some("billing")
    );
    assert_eq!(Vec::from_iter(skip.actions().state_delta.keys()), ["skip"]);
    assert_eq!(*reports.lock().unwrap(), ["escalate", "billing", "skip"]);
}

/// Writes, then waits: for ever, or until it is told to stop.
#[tool(timeout = "1s")]
async fn linger(politely: bool, ctx: &mut ToolContext) -> Result<&'static str, ToolError> {
    ctx.state_mut().update("n", |n: u32| n + 1)?;
    if politely {
        ctx.cancelled().await
    } else {
        pending().await
    }
    Ok("stopped early")
}

#[tokio::test(start_paused = true)]
async fn only_a_tool_that_returns_when_stopped_commits() {
    let (registry, _) = counted(discover!(self));
    assert_eq!(
        kind(registry.call("linger", r#"{"politely":false}"#).await),
        ErrorKind::Timeout
    );
    let output = registry
        .call("linger", r#"{"politely":true}"#)
        .await
        .unwrap();
    assert_eq!(output.actions().state_delta["n"].json(), "1");
}

#[tokio::test(start_paused = true)]
async fn a_call_cancelled_in_the_queue_never_runs_and_holds_up_nobody() {
    let (registry, _) = counted(discover!(self));
    let signal = Cancellation::new();
    let batch = registry.run_batch([
        Call::new("linger", r#"{"politely":true}"#),
        Call::new("append", r#"{"item":1}"#).cancellation(signal.clone()),
        Call::new("append", r#"{"item":2}"#),
    ]);
    let (results, ()) = tokio::join!(batch, async {
        tokio::time::sleep(Duration::from_millis(500)).await;
        signal.cancel();
    });
    let [_, cancelled, last] = results.try_into().unwrap();
    assert_eq!(kind(cancelled), ErrorKind::Cancelled);
    assert_eq!(last.unwrap().actions().state_delta["items"].json(), "[2]");
}
