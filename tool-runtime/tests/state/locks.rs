//! Named locks: many at once, and more than once in a call.

use std::sync::Arc;

use tokio::sync::Barrier;
use tokio::task::JoinSet;
use tool_runtime::{ErrorKind, Scope, ToolContext};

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

#[cfg(feature = "postgres")]
#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn on_postgres_one_users_locks_leave_room_for_anothers() {
    one_users_locks_leave_room_for_anothers(Place::postgres().await).await;
}
