//! What an error says happened, and what is kept of a call.

use std::sync::{Arc, OnceLock};

use serde_json::json;
use tool_runtime::{
    Call, Caller, Decision, Effect, ErrorKind, Registry, ToolContext, ToolError, discover, tool,
};

use crate::support::{Effects, counted};

#[derive(Clone, Default)]
struct Itself(Arc<OnceLock<Registry>>);

/// Fails in the same words, whatever its effect.
#[tool(idempotent, retries = 1)]
async fn fail(
    effect: Option<String>,
    #[arg(default = false)] transient: bool,
    #[inject] effects: &Effects,
) -> Result<(), ToolError> {
    effects.cause();
    let mut error = ToolError::failed("Nothing was sent");
    if let Some(effect) = effect {
        error = error.with_effect(serde_json::from_value(json!(effect)).unwrap());
    }
    Err(if transient { error.transient() } else { error })
}

/// Acts, and then passes on the error of a call that did nothing.
#[tool]
async fn relay(
    #[inject] itself: Option<&Itself>,
    #[inject] effects: &Effects,
) -> Result<(), ToolError> {
    effects.cause();
    let registry = itself.unwrap().0.get().unwrap();
    registry.call("missing", "{}").await.map(drop)
}

/// Acts when it is refused, and then fails in the refusal's words.
#[tool]
async fn defy(#[inject] effects: &Effects, ctx: &ToolContext) -> Result<(), String> {
    let refusal = ctx.confirm("Plan A?").await.unwrap_err();
    tokio::task::yield_now().await;
    effects.cause();
    Err(refusal.to_string())
}

/// Tries to keep a write although it fails.
#[tool]
async fn commit_early(ctx: &mut ToolContext) -> Result<(), ToolError> {
    ctx.state_mut().set("kept", true)?;
    let _ = ctx.commit().await;
    Err(ToolError::failed("afterwards"))
}

/// Returns so many bytes.
#[tool(read_only)]
async fn read(bytes: usize) -> String {
    "x".repeat(bytes)
}

/// Takes a text, and returns so many bytes.
#[tool]
async fn write(_text: &str, bytes: usize, #[inject] effects: &Effects) -> String {
    effects.cause();
    "x".repeat(bytes)
}

async fn stored_bytes(registry: &Registry) -> u64 {
    let records = registry.store().list(&Default::default()).await.unwrap();
    records.iter().map(|record| record.bytes).sum()
}

#[tokio::test(start_paused = true)]
async fn only_the_stated_effect_frees_a_key_or_stops_a_retry() {
    for (arguments, effect, runs) in [
        (json!({ "effect": "nothing" }), Effect::Nothing, 2),
        (json!({ "effect": "done" }), Effect::Done, 1),
        (json!({}), Effect::Unknown, 1),
        (json!({ "transient": true }), Effect::Unknown, 4),
        (
            json!({ "effect": "done", "transient": true }),
            Effect::Done,
            1,
        ),
    ] {
        let (registry, effects) = counted(discover!(self));
        for _ in 0..2 {
            let call = Call::new("fail", &arguments).idempotency_key("k");
            assert_eq!(registry.run(call).await.unwrap_err().effect(), effect);
        }
        assert_eq!(effects.count(), runs, "{arguments}");
    }
}

#[tokio::test]
async fn a_call_that_never_began_did_nothing() {
    let (registry, _) = counted(discover!(self));
    for (tool, arguments) in [("missing", "{}"), ("write", "{}"), ("write", "{")] {
        let error = registry.call(tool, arguments).await.unwrap_err();
        assert_eq!(error.effect(), Effect::Nothing, "{error}");
    }
}

#[tokio::test]
async fn an_error_from_elsewhere_says_nothing_of_the_tool_that_passes_it_on() {
    for tool in ["relay", "defy"] {
        let itself = Itself::default();
        let (registry, effects) = counted(discover!(self).provide(itself.clone()));
        let registry = itself.0.get_or_init(|| registry);
        for _ in 0..2 {
            let call = Call::new(tool, "{}").caller(Caller::new().approver(Decision::Deny));
            let error = registry.run(call.idempotency_key("k")).await.unwrap_err();
            assert_eq!(error.effect(), Effect::Unknown, "{tool}");
        }
        assert_eq!(effects.count(), 1, "{tool}");
    }
}

#[tokio::test]
async fn a_tool_that_fails_keeps_no_writes_even_if_it_commits() {
    let (registry, _) = counted(discover!(self));
    registry.call("commit_early", "{}").await.unwrap_err();
    assert_eq!(stored_bytes(&registry).await, 0);
}

#[tokio::test]
async fn a_key_keeps_neither_arguments_nor_the_result_of_a_read() {
    let (registry, _) = counted(discover!(self));
    for (tool, arguments) in [
        ("read", json!({ "bytes": 100_000 })),
        ("write", json!({ "text": "x".repeat(100_000), "bytes": 1 })),
    ] {
        let call = Call::new(tool, arguments).idempotency_key(tool);
        registry.run(call).await.unwrap();
    }
    assert!((1..500).contains(&stored_bytes(&registry).await));
}

#[tokio::test]
async fn memory_keeps_only_the_latest_results_but_every_key() {
    let (registry, effects) = counted(discover!(self));
    let call = |key: u32| {
        let call = Call::new("write", json!({ "text": "", "bytes": 8 << 20 }));
        registry.run(call.idempotency_key(key.to_string()))
    };
    for key in 0..9 {
        call(key).await.unwrap();
    }
    assert!(stored_bytes(&registry).await <= 64 << 20);
    call(8).await.unwrap();
    let forgotten = call(0).await.unwrap_err();
    assert_eq!(
        (forgotten.kind(), forgotten.effect(), effects.count()),
        (ErrorKind::LimitExceeded, Effect::Done, 9)
    );
}

/// Is cut off after it has acted.
#[tool(timeout = "1s")]
async fn overstay(ctx: &ToolContext) {
    ctx.if_interrupted(ToolError::failed("paid in 0xabc").with_effect(Effect::Done));
    std::future::pending().await
}

#[tokio::test(start_paused = true)]
async fn a_repeat_is_told_what_a_cut_off_call_is_known_to_have_done() {
    let (registry, _) = counted(discover!(self));
    for _ in 0..2 {
        let call = Call::new("overstay", "{}").idempotency_key("k");
        let error = registry.run(call).await.unwrap_err();
        assert_eq!(
            (error.message(), error.effect()),
            ("paid in 0xabc", Effect::Done)
        );
    }
}
