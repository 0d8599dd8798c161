//! Named locks: many at once, and more than once in a call.

use std::sync::Arc;

use tokio::sync::Barrier;
use tokio::task::JoinSet;
use tool_runtime::{
    Call, Caller, Decision, ErrorKind, Output, Registry, Scope, Store, ToolContext, ToolError,
    discover, tool,
};

use crate::support::{Place, soon};

on_every_store!(
    calls_that_each_hold_two_locks_all_finish,
    taking_a_held_lock_again_is_an_error,
    branches_of_one_call_take_turns,
    a_wait_that_is_given_up_leaves_the_lock_free,
);

async fn calls_that_each_hold_two_locks_all_finish(place: Place) {
    // Each of SQLite's locks is an open file, of which a process may have only 1,024.
    let calls = if place.store.path().is_some() {
        50
    } else {
        500
    };
    let all_hold_one = Arc::new(Barrier::new(calls));
    let calls = JoinSet::from_iter((0..calls).map(|n| {
        let (ctx, all_hold_one) = (place.context("ada", "one"), all_hold_one.clone());
        async move {
            let _from = ctx.lock(&format!("from {n}")).await.unwrap();
            all_hold_one.wait().await;
            let _to = ctx.lock(&format!("to {n}")).await.unwrap();
            let journal = ctx.journal(Scope::App);
            journal.put_new(&n.to_string(), &n).await.unwrap()
        }
    }));
    assert!(
        soon(calls.join_all())
            .await
            .into_iter()
            .all(|is_new| is_new)
    );
}

async fn taking_a_held_lock_again_is_an_error(place: Place) {
    let ctx = place.context("ada", "one");
    let wallet = ctx.lock("wallet").await.unwrap();
    let error = soon(ctx.lock("wallet")).await.unwrap_err();
    assert!(
        error
            .message()
            .contains(r#"already holds the lock "wallet""#),
        "{error}"
    );
    ctx.journal(Scope::App).put("still held", &1).await.unwrap();
    drop(wallet);
    let _wallet = soon(ctx.lock("wallet")).await.unwrap();
}

async fn count_twice(ctx: &ToolContext) {
    for _ in 0..2 {
        let counter = ctx.lock("counter").await.unwrap();
        let journal = ctx.journal(Scope::App);
        let count: u32 = journal.get("count").await.unwrap().unwrap_or(0);
        tokio::task::yield_now().await;
        journal.put("count", &(count + 1)).await.unwrap();
        drop(counter);
        tokio::task::yield_now().await;
    }
}

async fn branches_of_one_call_take_turns(place: Place) {
    let ctx = Arc::new(place.context("ada", "one"));
    tokio::join!(count_twice(&ctx), count_twice(&ctx), count_twice(&ctx));

    let (counter, shared) = (ctx.lock("counter").await.unwrap(), ctx.clone());
    let task = tokio::spawn(async move { count_twice(&shared).await });
    tokio::task::yield_now().await;
    drop(counter);
    task.await.unwrap();
    assert_eq!(ctx.journal(Scope::App).get("count").await.unwrap(), Some(8));
}

async fn a_wait_that_is_given_up_leaves_the_lock_free(place: Place) {
    let (holder, other) = (place.context("ada", "one"), place.elsewhere());
    let wallet = holder.lock("wallet").await.unwrap();
    let brief = std::time::Duration::from_millis(200);
    let wait = tokio::time::timeout(brief, other.lock("wallet"));
    wait.await.unwrap_err();
    drop(wallet);
    drop(soon(holder.lock("wallet")).await.unwrap());
    drop(soon(other.lock("wallet")).await.unwrap());
}

async fn one_users_locks_leave_room_for_anothers(place: Place) {
    let (greedy, other) = (place.context("ada", "one"), place.context("bob", "one"));
    let mut hoard = Vec::new();
    let refusal = loop {
        assert!(hoard.len() < 5000);
        match soon(greedy.lock(&hoard.len().to_string())).await {
            Ok(lock) => hoard.push(lock),
            Err(error) => break error,
        }
    };
    assert_eq!(
        (refusal.kind(), hoard.len()),
        (ErrorKind::LimitExceeded, 2048)
    );

    let wallet = soon(other.lock("wallet")).await.unwrap();
    other.journal(Scope::App).put("paid", &1).await.unwrap();
    drop((wallet, hoard));
    drop(soon(greedy.lock("0")).await.unwrap());
}

#[tokio::test]
async fn in_memory_one_users_locks_leave_room_for_anothers() {
    one_users_locks_leave_room_for_anothers(Place::memory().await).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn on_postgres_one_users_locks_leave_room_for_anothers() {
    one_users_locks_leave_room_for_anothers(Place::postgres().await).await;
}

/// Takes the wallet, and then has `inner` run in a call of its own.
#[tool(timeout = "5s")]
async fn hold_and_call(inner: &str, ctx: &ToolContext) -> Result<Output, ToolError> {
    let _wallet = ctx.lock("wallet").await?;
    let registry = ctx.caller().get::<Registry>().unwrap();
    registry.call(inner, "{}").await
}

/// Takes the wallet, and asks while holding it.
#[tool]
async fn hold_and_ask(ctx: &ToolContext) -> Result<(), ToolError> {
    let _wallet = ctx.lock("wallet").await?;
    ctx.confirm("Pay").await
}

/// Writes to the journal after deleting the folder of SQLite's locks.
#[tool]
async fn lose_and_write(#[inject] store: &Store, ctx: &ToolContext) -> Result<(), ToolError> {
    std::fs::remove_dir_all(format!("{}-locks", store.path().unwrap().display())).unwrap();
    ctx.journal(Scope::App).put("nonce", &1).await
}

fn registry(store: &Store) -> Registry {
    let tools = discover!(self).store(store.clone()).provide(store.clone());
    tools.build().unwrap()
}

async fn nested_error(place: Place, inner: &str) -> ToolError {
    let registry = registry(&place.store);
    let call = Call::new("hold_and_call", serde_json::json!({ "inner": inner }));
    let call = call.caller(Caller::new().with(registry.clone()));
    registry.run(call).await.unwrap_err()
}

#[tokio::test(start_paused = true)]
async fn a_nested_call_cannot_wait_for_its_callers_lock() {
    let error = nested_error(Place::memory().await, "hold_and_ask").await;
    assert!(error.message().contains("already holds"), "{error}");
}

#[cfg(unix)]
#[tokio::test]
async fn a_nested_call_cannot_write_under_its_callers_lost_lock() {
    let error = nested_error(Place::sqlite().await, "lose_and_write").await;
    assert!(error.message().contains("lost the lock"), "{error}");
}

struct NeedsTheWallet(ToolContext);

impl tool_runtime::Approver for NeedsTheWallet {
    async fn approve(&self, _: &tool_runtime::ConsentRequest) -> Decision {
        drop(soon(self.0.lock("wallet")).await.unwrap());
        Decision::Approve
    }
}

#[tokio::test(start_paused = true)]
async fn a_call_that_waits_for_a_person_lets_go_of_its_locks() {
    let place = Place::memory().await;
    let approver = NeedsTheWallet(place.elsewhere());
    let call = Call::new("hold_and_ask", "{}").caller(Caller::new().approver(approver));
    registry(&place.store).run(call).await.unwrap();
}
