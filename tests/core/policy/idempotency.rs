//! Idempotency keys.

use std::time::Duration;

use serde_json::json;
use tool_runtime::{
    Call, Cancellation, Content, ErrorKind, Output, Registry, ToolContext, ToolError, discover,
    tool,
};

use crate::support::{Effects, Place, caller, counted, kind};

on_every_store!(
    a_repeat_replays_the_result_on_any_replica,
    a_key_belongs_to_one_request_of_one_user,
    simultaneous_repeats_run_once,
    a_cut_off_call_is_never_run_again,
    a_failure_is_replayed_unless_a_retry_is_safe,
);

/// Pays, and ends as told.
#[tool]
async fn pay(
    amount: u128,
    end: Option<String>,
    #[inject] effects: &Effects,
    ctx: &mut ToolContext,
) -> Result<u32, ToolError> {
    let number = effects.cause();
    ctx.state_mut()
        .update("user:paid", move |paid: u128| paid + amount)?;
    ctx.state_mut().set("nothing", ())?;
    ctx.escalate();
    match end.as_deref() {
        Some("hang") => std::future::pending().await,
        Some("panic") => panic!("midway"),
        Some(_) => Err(ToolError::failed("bank is down").transient()),
        None => Ok(number),
    }
}

/// Has no context, and returns a picture.
#[tool]
async fn snapshot(#[inject] effects: &Effects) -> Output {
    Content::image(effects.cause().to_le_bytes(), "image/png").into()
}

/// Fails the first time.
#[tool(idempotent)]
async fn upsert(#[inject] effects: &Effects) -> Result<(), ToolError> {
    if effects.cause() == 1 {
        Err(ToolError::failed("busy").transient())
    } else {
        Ok(())
    }
}

fn replicas(place: &Place) -> ([Registry; 2], Effects) {
    let (first, effects) = counted(discover!(self).store(place.store.clone()));
    let second = discover!(self)
        .store(place.reopened())
        .provide(effects.clone())
        .build()
        .unwrap();
    ([first, second], effects)
}

fn keyed<'a>(tool: &'a str, arguments: &'a str) -> Call<'a> {
    Call::new(tool, arguments).idempotency_key("k")
}

async fn a_repeat_replays_the_result_on_any_replica(place: Place) {
    let ([first, second], effects) = replicas(&place);
    let output = first
        .run(keyed("pay", r#"{"amount":100000000000000000001}"#))
        .await
        .unwrap();
    assert_eq!(
        output.actions().state_delta["user:paid"].json(),
        "100000000000000000001"
    );
    let repeat =
        keyed("pay", r#"{ "amount": "100000000000000000001" }"#).caller(caller("default", "later"));
    assert_eq!(second.run(repeat).await.unwrap(), output);

    let picture = || Call::new("snapshot", "{}").idempotency_key("picture");
    assert_eq!(
        first.run(picture()).await.unwrap(),
        second.run(picture()).await.unwrap()
    );
    assert_eq!(effects.count(), 2);
}

async fn a_key_belongs_to_one_request_of_one_user(place: Place) {
    let ([registry, _], effects) = replicas(&place);
    assert_eq!(
        kind(registry.run(keyed("pay", "{}")).await),
        ErrorKind::InvalidArguments
    );
    registry.run(keyed("pay", r#"{"amount":1}"#)).await.unwrap();
    assert_eq!(
        kind(registry.run(keyed("pay", r#"{"amount":2}"#)).await),
        ErrorKind::Conflict
    );
    assert_eq!(
        kind(registry.run(keyed("snapshot", "{}")).await),
        ErrorKind::Conflict
    );
    registry
        .run(Call::new("snapshot", "{}").idempotency_key(""))
        .await
        .unwrap_err();
    registry
        .run(keyed("pay", r#"{"amount":1}"#).caller(caller("bob", "default")))
        .await
        .unwrap();
    assert_eq!(effects.count(), 2);
}

async fn simultaneous_repeats_run_once(place: Place) {
    let ([first, second], effects) = replicas(&place);
    let repeats = || {
        (0..10).map(|session| {
            keyed("pay", r#"{"amount":1}"#).caller(caller("ada", &session.to_string()))
        })
    };
    let (here, there) = tokio::join!(first.run_batch(repeats()), second.run_batch(repeats()));
    assert_eq!(effects.count(), 1);
    assert!(
        here.iter().all(Result::is_ok) || there.iter().all(Result::is_ok),
        "the winner's repeats wait for it"
    );
    assert!(
        here.into_iter()
            .chain(there)
            .filter_map(Result::err)
            .all(|error| error.kind() == ErrorKind::OutcomeUnknown)
    );
}

async fn a_cut_off_call_is_never_run_again(place: Place) {
    let ([first, second], effects) = replicas(&place);
    let call = |key, end| Call::new("pay", json!({ "amount": 1, "end": end })).idempotency_key(key);

    let signal = Cancellation::new();
    let (cancelled, ()) = tokio::join!(
        first.run(call("cancelled", "hang").cancellation(signal.clone())),
        async {
            effects.reach(1).await;
            signal.cancel();
        }
    );
    assert_eq!(kind(cancelled), ErrorKind::Cancelled);
    tokio::select! {
        result = first.run(call("dropped", "hang")) => panic!("{result:?}"),
        () = effects.reach(2) => {}
    }
    assert_eq!(
        kind(first.run(call("panicked", "panic")).await),
        ErrorKind::Panicked
    );

    for (key, end) in [
        ("cancelled", "hang"),
        ("dropped", "hang"),
        ("panicked", "panic"),
    ] {
        assert_eq!(
            kind(second.run(call(key, end)).await),
            ErrorKind::OutcomeUnknown
        );
    }
    assert_eq!(effects.count(), 3);
}

async fn a_failure_is_replayed_unless_a_retry_is_safe(place: Place) {
    let (registries, effects) = replicas(&place);
    for (registry, succeeds) in registries.iter().zip([false, true]) {
        assert_eq!(
            registry
                .run(Call::new("upsert", "{}").idempotency_key("safe"))
                .await
                .is_ok(),
            succeeds
        );
    }
    for registry in &registries {
        let error = registry
            .run(keyed("pay", r#"{"amount":1,"end":"fail"}"#))
            .await
            .unwrap_err();
        assert_eq!(error.to_string(), "bank is down");
    }
    assert_eq!(effects.count(), 3);
}

#[tokio::test]
async fn an_expired_key_is_free_again() {
    let (registry, effects) = counted(discover!(self).idempotency_lifetime(Duration::ZERO));
    for _ in 0..2 {
        registry.run(keyed("snapshot", "{}")).await.unwrap();
    }
    assert_eq!(effects.count(), 2);
}

#[tokio::test]
async fn a_database_keeps_no_arguments() {
    let place = Place::sqlite().await;
    replicas(&place).0[0]
        .run(keyed("pay", r#"{"amount":1,"end":"hunter2"}"#))
        .await
        .unwrap_err();
    let record = place
        .store
        .list(&Default::default())
        .await
        .unwrap()
        .remove(0);
    let stored = String::from_utf8(place.store.get(&record.key).await.unwrap().unwrap()).unwrap();
    assert!(
        stored.contains("bank is down") && !stored.contains("hunter2"),
        "{stored}"
    );
}
