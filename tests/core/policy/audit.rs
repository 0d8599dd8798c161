//! The audit trail.

use std::future::pending;
use std::sync::{Arc, OnceLock};

use serde_json::{Value, json};
use tool_runtime::audit::{self, Retention};
use tool_runtime::frontend::{Answer, Dialogue};
use tool_runtime::{
    Approver, Call, CallInfo, Caller, ConsentRequest, Decision, Definition, Effect, ErrorKind,
    Hook, Policy, Registry, RegistryBuilder, Store, ToolContext, ToolError, discover, tool,
};
use tool_runtime_tests::echo_tool;

use crate::support::{Effects, Place, counted, soon};

/// Pays on its terms. An amount of 0 never returns.
#[tool]
async fn remit(
    amount: u32,
    #[inject] effects: &Effects,
    ctx: &ToolContext,
) -> Result<Value, ToolError> {
    ctx.confirm(format!("Pay {amount}")).await?;
    let number = effects.cause();
    if amount == 0 {
        pending::<()>().await;
    }
    Ok(json!({ "transaction": number }))
}

/// Pays twice, through the registry.
#[tool(audit)]
async fn pay_twice(
    #[inject] itself: &Arc<OnceLock<Registry>>,
    ctx: &mut ToolContext,
) -> Result<(), ToolError> {
    for amount in [1, 2] {
        let call = Call::new("remit", json!({ "amount": amount })).caller(ctx.caller().clone());
        itself.get().unwrap().run(call).await?;
    }
    Ok(())
}

/// Asks nobody.
#[tool(audit)]
async fn note(_text: &str, _to: Option<&str>, #[inject] effects: &Effects) -> u32 {
    effects.cause()
}

/// Has a guard of its own.
#[tool]
async fn open(path: &str) -> Result<(), ToolError> {
    match path {
        "private" => Err(ToolError::new(ErrorKind::Denied, "that is private")),
        _ => Ok(()),
    }
}

fn tools(store: &Store) -> RegistryBuilder {
    let itself = Arc::<OnceLock<Registry>>::default();
    discover!(self).store(store.clone()).provide(itself)
}

fn paying(amount: u32, caller: Caller) -> Call<'static> {
    Call::new("remit", json!({ "amount": amount })).caller(caller)
}

async fn trail(place: &Place) -> Vec<Value> {
    let records = audit::records(&place.reopened(), "default", None).await;
    records
        .unwrap()
        .iter()
        .map(|record| json!(record))
        .collect()
}

/// Each record's user, tool and outcome, and the answers that it had.
async fn summary(place: &Place) -> Vec<String> {
    let line = |record: &Value| {
        let consents = record["consents"].as_array().unwrap().iter();
        let answers = consents.flat_map(|consent| [&consent["answer"], &consent["by"]]);
        let words = [&record["user"], &record["tool"], &record["outcome"]];
        Vec::from_iter(words.into_iter().chain(answers).filter_map(Value::as_str)).join(" ")
    };
    trail(place).await.iter().map(line).collect()
}

async fn consent_and_its_outcome_are_recorded(place: Place) {
    let (registry, _) = counted(tools(&place.store));
    let ada = || Caller::new().user("ada").session("monday");
    let callers = [
        ada().approver(|_: &ConsentRequest| Decision::Approve),
        ada().approver(Decision::Approve),
        ada().approver(Decision::Deny),
        Caller::new().user("bob"),
    ];
    for caller in callers {
        let _ = registry.run(paying(5, caller)).await;
    }
    let (approved, _) = counted(tools(&place.store).approve("remit"));
    for _ in 0..2 {
        approved
            .run(paying(6, ada()).idempotency_key("once"))
            .await
            .unwrap();
    }
    assert_eq!(
        summary(&place).await,
        [
            "ada remit succeeded approved approver",
            "ada remit succeeded approved caller",
            "ada remit refused declined approver",
            "bob remit refused unavailable",
            "ada remit succeeded approved operator",
        ]
    );
    let mut first = trail(&place).await.remove(0);
    let time = first.as_object_mut().unwrap().remove("time").unwrap();
    let date_time = tool_runtime::Schema::new(&json!({ "format": "date-time" })).unwrap();
    date_time
        .check(&time, tool_runtime::Reading::Exact)
        .unwrap();
    assert_eq!(
        first,
        json!({
            "app": "default", "user": "ada", "session": "monday", "kind": "tool", "tool": "remit",
            "arguments": { "amount": 5 },
            "consents": [{ "terms": "Pay 5", "answer": "approved", "by": "approver" }],
            "outcome": "succeeded", "result": { "transaction": 1 },
        })
    );
}

struct NoGuests;

impl Hook for NoGuests {
    async fn before(&self, call: CallInfo<'_>) -> Result<(), ToolError> {
        match call.caller.user_id() {
            "guest" => Err(ToolError::failed("no guests")),
            _ => Ok(()),
        }
    }
}

async fn refusals_and_tools_that_opt_in_are_recorded(place: Place) {
    let (registry, _) = counted(tools(&place.store));
    registry.call("open", r#"{"path":"public"}"#).await.unwrap();
    registry
        .call("open", r#"{"path":"private"}"#)
        .await
        .unwrap_err();
    let padded = json!({ "text": "x".repeat(100_000), "to": "bob" });
    registry.call("note", padded).await.unwrap();
    let (hooked, _) = counted(tools(&place.store).hook(NoGuests));
    hooked
        .run(paying(1, Caller::new().user("guest")))
        .await
        .unwrap_err();

    assert_eq!(
        summary(&place).await,
        [
            "default open refused",
            "default note succeeded",
            "guest remit failed"
        ]
    );
    let records = trail(&place).await;
    assert_eq!(records[0]["error"]["message"], "that is private");
    assert!(records[1].to_string().len() < 2000 && records[1]["arguments"]["to"] == "bob");
    assert_eq!(records[2]["error"]["effect"], "nothing");
}

async fn a_call_that_is_cut_off_stays_on_record(place: Place) {
    let (registry, effects) = counted(tools(&place.store).approve("remit"));
    tokio::select! {
        _ = registry.run(paying(0, Caller::new())) => panic!("it never returns"),
        () = soon(effects.reach(1)) => {}
    }
    assert_eq!(
        summary(&place).await,
        ["default remit started approved operator"]
    );
}

struct Slow;

impl Approver for Slow {
    async fn approve(&self, _: &ConsentRequest) -> Decision {
        tokio::task::yield_now().await;
        Decision::Approve
    }
}

async fn a_repeated_call_is_one_record(place: Place) {
    let itself = Arc::<OnceLock<Registry>>::default();
    let (registry, effects) = counted(
        discover!(self)
            .store(place.store.clone())
            .provide(itself.clone()),
    );
    let registry = itself.get_or_init(|| registry);
    let call = |caller| Call::new("pay_twice", "{}").caller(caller);
    registry
        .run(call(Caller::new().user("ada").approver(Slow)))
        .await
        .unwrap();

    let mut dialogue = Dialogue::new();
    while registry
        .run(call(Caller::new().user("bob").dialogue(dialogue.clone())))
        .await
        .is_err()
    {
        assert_eq!(
            summary(&place).await.pop().unwrap(),
            "bob remit waiting asked"
        );
        let (question, mut transcript) = dialogue.open_question().unwrap();
        transcript.record(question.id(), Answer::Accept(None));
        let stored = serde_json::to_string(&transcript).unwrap();
        dialogue = Dialogue::resume(serde_json::from_str(&stored).unwrap());
    }
    assert_eq!(effects.count(), 4);
    assert_eq!(
        summary(&place).await,
        [
            "ada pay_twice succeeded",
            "ada remit succeeded approved approver",
            "ada remit succeeded approved approver",
            "bob pay_twice succeeded",
            "bob remit succeeded approved client",
            "bob remit succeeded approved client",
        ]
    );
}

async fn a_flood_pushes_out_only_its_own_kind(place: Place) {
    let retention = Retention {
        calls: 2,
        ..Retention::default()
    };
    let (registry, _) = counted(tools(&place.store).audit_retention(retention));
    let user = |name: &str, decision| Caller::new().user(name).approver(decision);
    registry
        .run(paying(1, user("ada", Decision::Deny)))
        .await
        .unwrap_err();
    registry
        .run(paying(2, user("bob", Decision::Approve)))
        .await
        .unwrap();
    for amount in 10..20 {
        registry
            .run(paying(amount, user("bob", Decision::Deny)))
            .await
            .unwrap_err();
    }
    let amounts = trail(&place)
        .await
        .into_iter()
        .map(|record| record["arguments"]["amount"].clone());
    assert_eq!(Vec::from_iter(amounts), [1, 2, 18, 19]);
}

async fn concurrent_calls_of_two_processes_are_all_recorded(place: Place) {
    let [(one, _), (other, _)] = [(); 2].map(|()| counted(tools(&place.reopened())));
    let calls = || (0..10).map(|_| Call::new("note", r#"{"text":""}"#));
    tokio::join!(one.run_batch(calls()), other.run_batch(calls()));
    assert_eq!(summary(&place).await, ["default note succeeded"; 20]);
}

on_sql_stores!(
    consent_and_its_outcome_are_recorded,
    refusals_and_tools_that_opt_in_are_recorded,
    a_call_that_is_cut_off_stays_on_record,
    a_repeated_call_is_one_record,
    a_flood_pushes_out_only_its_own_kind,
    concurrent_calls_of_two_processes_are_all_recorded,
);

#[tokio::test]
async fn a_call_that_cannot_be_recorded_does_not_run() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let store = Store::sqlite(file.path().join("store.db"));
    let (registry, effects) = counted(tools(&store).approve("remit"));
    for call in [
        paying(1, Caller::new()),
        Call::new("note", r#"{"text":""}"#),
    ] {
        let error = registry.run(call).await.unwrap_err();
        assert_eq!(
            (error.kind(), error.effect()),
            (ErrorKind::Store, Effect::Nothing)
        );
    }
    assert_eq!(effects.count(), 0);
}

#[tokio::test]
async fn records_expire_and_a_store_in_memory_keeps_none() {
    let retention = Retention {
        lifetime: std::time::Duration::ZERO,
        ..Retention::default()
    };
    let (durable, in_memory) = (Place::sqlite().await, Place::memory().await);
    for (place, retention) in [(durable, retention), (in_memory, Retention::default())] {
        let (registry, _) = counted(tools(&place.store).audit_retention(retention));
        registry.call("note", r#"{"text":""}"#).await.unwrap();
        assert_eq!(place.store.list(&Default::default()).await.unwrap(), []);
    }
}

#[tokio::test]
async fn a_record_tells_a_tool_from_a_resource_or_prompt_of_the_same_name() {
    let audited = Policy {
        audit: true,
        ..Policy::default()
    };
    let namesakes = [
        Definition::new("report", "A tool."),
        Definition::resource("a://report", "report", "A resource."),
        Definition::prompt("report", "A prompt."),
    ]
    .map(|definition| echo_tool(definition.with_policy(audited.clone())));
    let place = Place::sqlite().await;
    let registry = Registry::builder().store(place.store.clone());
    let registry = registry.register_many(namesakes).build().unwrap();
    for call in [
        Call::new("report", "{}"),
        Call::resource("a://report"),
        Call::prompt("report", "{}"),
    ] {
        let _ = registry.run(call).await;
    }
    let records = trail(&place).await;
    assert!(records.iter().all(|record| record["tool"] == "report"));
    let kinds = Vec::from_iter(records.iter().map(|record| &record["kind"]));
    assert_eq!(kinds, ["tool", "resource", "prompt"]);
}
