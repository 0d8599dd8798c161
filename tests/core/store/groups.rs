//! Writes to SQLite that arrive together. On one thread, all those of a `join_all` share a group.

use futures_util::FutureExt;
use futures_util::future::join_all;
use sqlx::{Connection, Executor, Row, SqliteConnection};
use tool_runtime::{Artifact, ErrorKind, Scope, ToolContext, ToolError};

use crate::support::Place;

const SESSIONS: usize = 20;
/// The session that something goes wrong for.
const ODD_ONE: usize = 7;

async fn opened() -> (Place, SqliteConnection) {
    let place = Place::sqlite().await;
    place.store.clear_expired().await.unwrap();
    let file = SqliteConnection::connect(&place.url).await.unwrap();
    (place, file)
}

/// A context for each session, which has added one to each of `counters`.
fn counting(place: &Place, counters: &[&str]) -> Vec<ToolContext> {
    let context = |session: usize| {
        let mut ctx = place.context("ada", &session.to_string());
        for key in counters {
            ctx.state_mut().update(key, |n: usize| n + 1).unwrap();
        }
        ctx
    };
    (0..SESSIONS).map(context).collect()
}

async fn count(place: &Place, session: usize, key: &str) -> usize {
    let ctx = place.context("ada", &session.to_string());
    ctx.state().get(key).await.unwrap().unwrap_or_default()
}

/// Commits them all, and gives the odd one's error, having checked that it alone stored nothing.
async fn sole_error(place: &Place, contexts: &mut [ToolContext]) -> ToolError {
    let mut outcomes = join_all(contexts.iter_mut().map(ToolContext::commit)).await;
    for (session, outcome) in outcomes.iter().enumerate() {
        assert_eq!(
            outcome.is_ok(),
            session != ODD_ONE,
            "{session}: {outcome:?}"
        );
        assert_eq!(
            count(place, session, "n").await,
            usize::from(outcome.is_ok())
        );
    }
    outcomes.remove(ODD_ONE).unwrap_err()
}

#[tokio::test]
async fn sessions_share_a_commit_and_each_sees_the_one_before() {
    let (place, mut file) = opened().await;
    file.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        .await
        .unwrap();
    let mut contexts = counting(&place, &["n", "app:n"]);
    let outcomes = join_all(contexts.iter_mut().map(ToolContext::commit)).await;
    for (earlier, actions) in outcomes.into_iter().enumerate() {
        let total = actions.unwrap().state_delta["app:n"].json().to_string();
        assert_eq!(total, (earlier + 1).to_string());
        assert_eq!(count(&place, earlier, "n").await, 1);
    }
    // Each commit adds at least one page to the log.
    let log = file.fetch_one("PRAGMA wal_checkpoint").await.unwrap();
    assert!(log.get::<i64, _>(1) < SESSIONS as i64 / 2);
}

#[tokio::test]
async fn a_group_stores_every_kind_of_change() {
    let (place, _) = opened().await;
    let name = |session: usize| format!("é \"{session}\" \\ \n 😀");
    // From an empty value to ones too large to batch.
    let text = |session: usize| "x".repeat(session * session * 300);
    for round in 0..2 {
        let mut contexts = counting(&place, &["n"]);
        for (session, ctx) in contexts.iter_mut().enumerate() {
            let text = text(session);
            ctx.artifacts_mut()
                .save("file", Artifact::text(&text))
                .unwrap();
            ctx.memory_mut().add("grouped").unwrap();
            let append = move |old: String| old + &text;
            ctx.state_mut().update(&name(session), append).unwrap();
            match round {
                0 => ctx.state_mut().set("draft", 1).unwrap(),
                _ => ctx.state_mut().remove("draft").unwrap(),
            }
        }
        for outcome in join_all(contexts.iter_mut().map(ToolContext::commit)).await {
            outcome.unwrap();
        }
    }
    for session in 0..SESSIONS {
        let ctx = place.context("ada", &session.to_string());
        let stored: Option<String> = ctx.state().get(&name(session)).await.unwrap();
        assert!(stored == Some(text(session).repeat(2)), "{session}");
        assert_eq!(ctx.artifacts().versions("file").await.unwrap().len(), 2);
        assert_eq!(count(&place, session, "draft").await, 0);
        assert_eq!(
            ctx.memory().search("grouped", 99).await.unwrap().len(),
            2 * SESSIONS
        );
    }
}

#[tokio::test]
async fn a_group_keeps_empty_values_and_expiry_and_redeems_a_ticket_once() {
    let (Place { store, .. }, _) = &opened().await;
    let issue = |(ticket, seconds)| {
        store.issue(ticket, Vec::new(), std::time::Duration::from_secs(seconds))
    };
    for outcome in join_all([("live", u64::MAX), ("expired", 0)].map(issue)).await {
        outcome.unwrap();
    }
    let redeem = |ticket| store.redeem(ticket).map(Result::unwrap);
    let redeemed = join_all(["live", "expired", "live"].map(redeem)).await;
    assert_eq!(redeemed, [Some(Vec::new()), None, None]);
}

#[tokio::test]
async fn a_conflict_fails_only_its_own_write() {
    let (place, _) = opened().await;
    let mut contexts = counting(&place, &["n"]);
    contexts[ODD_ONE]
        .state()
        .get::<u8>("app:read")
        .await
        .unwrap();
    contexts[ODD_ONE].state_mut().set("n", 1).unwrap();
    contexts[0].state_mut().set("app:read", 1).unwrap();
    assert_eq!(
        sole_error(&place, &mut contexts).await.kind(),
        ErrorKind::Conflict
    );
}

#[cfg(unix)]
#[tokio::test]
async fn a_lost_lock_fails_only_its_holders_write() {
    let (place, _) = opened().await;
    let mut contexts = counting(&place, &["n", "app:n"]);
    let _wallet = contexts[ODD_ONE].lock("wallet").await.unwrap();
    std::fs::remove_dir_all(format!("{}-locks", place.store.path().unwrap().display())).unwrap();
    let error = sole_error(&place, &mut contexts).await;
    assert!(error.message().contains("lost the lock"), "{error}");
    assert_eq!(count(&place, 0, "app:n").await, SESSIONS - 1);
}

#[tokio::test]
async fn a_write_that_the_database_refuses_fails_alone() {
    // A deferred constraint fails at the commit, as a value too large for the disk does.
    let at_commit = "INSERT INTO orphans VALUES (1)";
    for (refusal, bytes, counters) in [
        ("SELECT RAISE(ABORT, 'failed')", 1, &["n"][..]),
        ("SELECT RAISE(FAIL, 'failed')", 1, &["n", "app:n"]),
        ("SELECT RAISE(ROLLBACK, 'failed')", 1, &["n"]),
        ("SELECT RAISE(ROLLBACK, 'failed')", 1, &["n", "app:n"]),
        (at_commit, 1, &["n"]),
        (at_commit, 1 << 20, &["n", "app:n"]),
    ] {
        let (place, mut file) = opened().await;
        let trap = format!(
            "CREATE TABLE parents (id INTEGER PRIMARY KEY);
            CREATE TABLE orphans (parent REFERENCES parents DEFERRABLE INITIALLY DEFERRED);
            CREATE TRIGGER refuse AFTER INSERT ON tool_runtime_records WHEN new.name = 'refused'
            BEGIN {refusal}; END"
        );
        file.execute(sqlx::AssertSqlSafe(trap)).await.unwrap();
        let mut contexts = counting(&place, counters);
        contexts[ODD_ONE]
            .state_mut()
            .set("refused", "x".repeat(bytes))
            .unwrap();
        let error = sole_error(&place, &mut contexts).await;
        assert!(error.message().contains("failed"), "{refusal}: {error}");
        assert_eq!(
            count(&place, 0, "app:n").await,
            (counters.len() - 1) * (SESSIONS - 1)
        );
    }
}

#[tokio::test]
async fn the_first_writer_giving_up_stops_no_write() {
    let (place, _) = opened().await;
    let ctx = place.context("ada", "one");
    let journal = ctx.journal(Scope::App);
    assert!(journal.put("first", &1).now_or_never().is_none());
    journal.put("second", &2).await.unwrap();
    assert_eq!(journal.get("first").await.unwrap(), Some(1));
}
