//! Asking before a side effect.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::json;
use tool_runtime::{
    Approver, Call, Caller, Cancellation, ConsentRequest, Decision, Definition, ErrorKind,
    ToolContext, ToolError, discover, tool,
};
use tool_runtime_tests::echo_tool;

use crate::support::{Effects, counted, kind};

/// Cannot be undone.
#[tool(destructive, timeout = "1s")]
async fn wipe(disk: String, passes: u8, #[inject] effects: &Effects) -> String {
    effects.cause();
    format!("{disk} {passes}")
}

/// Works out its terms, asks, and then works for so many seconds.
#[tool(timeout = "10s", rate_limit = "2/min")]
async fn swap(
    #[arg(default = 0)] seconds: u64,
    #[inject] effects: &Effects,
    ctx: &ToolContext,
) -> Result<u32, ToolError> {
    let work = || tokio::time::sleep(Duration::from_secs(seconds));
    work().await;
    ctx.confirm(HashMap::from([
        ("pay", u128::MAX),
        ("get", 2),
        ("fee", 3),
        ("gas", 4),
    ]))
    .await?;
    work().await;
    Ok(effects.cause())
}

/// Does something else when it is refused.
#[tool]
async fn stubborn(#[inject] effects: &Effects, ctx: &mut ToolContext) -> u32 {
    let _ = ctx.confirm("Plan A?").await;
    effects.cause()
}

/// The same, on a thread.
#[tool(blocking)]
async fn stubborn_thread(#[inject] effects: &Effects, ctx: &mut ToolContext) -> u32 {
    stubborn(effects, ctx).await
}

/// Has errors that are only text.
#[tool]
async fn wordy(#[inject] effects: &Effects, ctx: &ToolContext) -> Result<u32, String> {
    ctx.confirm("Pay?")
        .await
        .map_err(|error| format!("not paid: {error}"))?;
    Ok(effects.cause())
}

const WIPE: &str = r#"{"disk":"a","passes":1}"#;

fn answered<'a>(tool: &'a str, arguments: &'a str, approver: impl Approver) -> Call<'a> {
    Call::new(tool, arguments).caller(Caller::new().approver(approver))
}

/// Refuses, and keeps what it was asked.
#[derive(Clone, Default)]
struct Witness(Arc<Mutex<Vec<ConsentRequest>>>);

impl Approver for Witness {
    async fn approve(&self, request: &ConsentRequest) -> Decision {
        self.0.lock().unwrap().push(request.clone());
        Decision::Deny
    }
}

/// Agrees after an hour.
struct Slow;

impl Approver for Slow {
    async fn approve(&self, _: &ConsentRequest) -> Decision {
        tokio::time::sleep(Duration::from_secs(3600)).await;
        Decision::Approve
    }
}

#[tokio::test]
async fn nothing_happens_without_a_yes() {
    for (tool, arguments) in [("wipe", WIPE), ("swap", "{}")] {
        let (registry, effects) =
            counted(discover!(self).policy("wipe", |policy| policy.confirm = false));
        assert!(
            registry
                .call(tool, arguments)
                .await
                .unwrap_err()
                .to_string()
                .contains("nobody to ask")
        );
        assert_eq!(
            kind(
                registry
                    .run(answered(tool, arguments, Decision::Deny))
                    .await
            ),
            ErrorKind::Denied
        );
        assert_eq!(effects.count(), 0);
    }
}

#[tokio::test]
async fn the_operator_approves_only_the_tools_named() {
    let (registry, _) = counted(discover!(self).approve("swap"));
    registry.call("swap", "{}").await.unwrap();
    assert_eq!(kind(registry.call("wipe", WIPE).await), ErrorKind::Denied);
    let typo = discover!(self)
        .provide(Effects::default())
        .approve("swop")
        .build()
        .unwrap_err();
    assert!(typo.to_string().contains("did you mean `swap`"), "{typo}");
}

#[tokio::test]
async fn a_request_holds_exactly_the_checked_arguments_and_the_terms() {
    let (registry, _) = counted(discover!(self));
    let witness = Witness::default();
    let hostile = json!({ "disk": "a\u{1b}[2J\u{202e}\u{9b}\n", "passes": 1 }).to_string();
    let calls = [
        ("wipe", WIPE),
        ("wipe", r#"{"passes": "1.0", "disk": "a"}"#),
        ("wipe", r#"{"disk":"a","passes":999}"#),
        ("wipe", &hostile),
        ("swap", "{}"),
        ("swap", "{}"),
    ];
    for (tool, arguments) in calls {
        registry
            .run(answered(tool, arguments, witness.clone()))
            .await
            .unwrap_err();
    }
    let [clean, messy, hostile, swap, again] =
        witness.0.lock().unwrap().clone().try_into().unwrap();
    assert_eq!(
        (messy.arguments(), messy.fingerprint()),
        (WIPE, clean.fingerprint())
    );
    assert_ne!(hostile.fingerprint(), clean.fingerprint());
    assert!(
        hostile
            .to_string()
            .chars()
            .all(|letter| matches!(letter, ' '..='~')),
        "{hostile}"
    );
    assert_eq!(swap.fingerprint(), again.fingerprint());
    assert!(
        swap.fingerprint().contains(&u128::MAX.to_string())
            && swap.to_string().contains(&u128::MAX.to_string())
    );
}

#[tokio::test]
async fn the_question_mentions_arguments_only_if_there_are_some() {
    let clear = echo_tool(Definition::new("clear_list", "Clears.").destructive());
    let (registry, _) = counted(discover!(self).register(clear));
    let witness = Witness::default();
    for (tool, arguments) in [("clear_list", "{}"), ("wipe", WIPE)] {
        let call = answered(tool, arguments, witness.clone());
        registry.run(call).await.unwrap_err();
    }
    let asked = witness.0.lock().unwrap();
    assert_eq!(asked[0].to_string(), "Allow clear_list to run?");
    assert_eq!(
        asked[1].to_string(),
        format!("Allow wipe to run with {WIPE}?")
    );
}

#[tokio::test(start_paused = true)]
async fn the_timeout_pauses_while_a_person_is_asked_and_then_goes_on() {
    let (registry, _) = counted(discover!(self));
    registry.run(answered("wipe", WIPE, Slow)).await.unwrap();
    registry
        .run(answered("swap", r#"{"seconds":4}"#, Slow))
        .await
        .unwrap();
    assert_eq!(
        kind(
            registry
                .run(answered("swap", r#"{"seconds":6}"#, Slow))
                .await
        ),
        ErrorKind::Timeout
    );
}

#[tokio::test]
async fn ask_first_ends_the_call_and_uses_up_nothing() {
    for (tool, arguments) in [
        ("wipe", WIPE),
        ("swap", "{}"),
        ("stubborn", "{}"),
        ("stubborn_thread", "{}"),
    ] {
        let (registry, effects) = counted(discover!(self));
        let keyed =
            |decision| registry.run(answered(tool, arguments, decision).idempotency_key("k"));
        for _ in 0..3 {
            assert_eq!(kind(keyed(Decision::AskFirst).await), ErrorKind::Denied);
        }
        assert_eq!(effects.count(), 0, "{tool}");
        let output = keyed(Decision::Approve).await.unwrap();
        assert_eq!(
            keyed(Decision::AskFirst).await.unwrap(),
            output,
            "a replay asks nobody"
        );
        assert_eq!(effects.count(), 1);
    }
}

#[tokio::test(start_paused = true)]
async fn a_refusal_or_a_cancelled_question_leaves_the_key_free() {
    for (tool, arguments) in [("wipe", WIPE), ("swap", "{}"), ("wordy", "{}")] {
        let (registry, effects) =
            counted(discover!(self).policy("swap", |policy| policy.rate_limit = None));
        let signal = Cancellation::new();
        let asking = registry.run(
            answered(tool, arguments, Slow)
                .idempotency_key("k")
                .cancellation(signal.clone()),
        );
        let (cancelled, ()) = tokio::join!(asking, async {
            tokio::time::sleep(Duration::from_secs(60)).await;
            signal.cancel();
        });
        assert_eq!(kind(cancelled), ErrorKind::Cancelled);
        let keyed =
            |decision| registry.run(answered(tool, arguments, decision).idempotency_key("k"));
        assert_eq!(kind(keyed(Decision::Deny).await), ErrorKind::Denied);
        keyed(Decision::Approve).await.unwrap();
        assert_eq!(effects.count(), 1);
    }
}
