//! Replicas on PostgreSQL that freeze, or lose the connection that holds their locks.

use std::sync::mpsc;
use std::thread::JoinHandle;
use std::time::Duration;

use tokio::task::JoinSet;
use tool_runtime::{Caller, ErrorKind, Scope, ToolContext, ToolError, discover, tool};

use crate::support::{Place, on_postgres, soon};

/// Ends the sessions that hold named locks. Those that are writing also hold a lock on two numbers.
async fn cut_locks(url: &str) {
    let sql = "SELECT pg_terminate_backend(pid, 5000) FROM pg_locks
        WHERE locktype = 'advisory' AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
        GROUP BY pid HAVING max(objsubid) = 1";
    on_postgres(url, sql).await;
}

fn assert_lost<T: std::fmt::Debug>(result: Result<T, ToolError>) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Store);
    assert!(
        error.message().contains(r#"lost the lock "wallet""#),
        "{error}"
    );
}

async fn increment(mut ctx: ToolContext, keys: Vec<String>) {
    for key in keys {
        ctx.state_mut().update(&key, |n: u64| n + 1).unwrap();
    }
    ctx.commit().await.unwrap();
}

/// A replica whose only thread has stopped in the middle of adding 100 to `app:hot`.
struct Frozen {
    thaw: mpsc::Sender<()>,
    thread: JoinHandle<Result<(), ToolError>>,
}

impl Frozen {
    fn holding_the_wallet(place: &Place) -> Self {
        let ((thaw, thawed), (freeze, frozen)) = (mpsc::channel(), mpsc::channel());
        let thawed = std::sync::Mutex::new(thawed);
        let mut ctx = place.elsewhere();
        let commit = async move {
            let _wallet = ctx.lock("wallet").await?;
            ctx.state_mut().update("app:hot", move |n: u64| {
                freeze.send(()).unwrap();
                let _ = thawed.lock().unwrap().recv();
                n + 100
            })?;
            ctx.commit().await.map(drop)
        };
        let thread = std::thread::spawn(|| {
            let mut runtime = tokio::runtime::Builder::new_current_thread();
            runtime.enable_all().build().unwrap().block_on(commit)
        });
        frozen.recv().unwrap();
        Self { thaw, thread }
    }

    fn thaw(self) -> Result<(), ToolError> {
        drop(self.thaw);
        self.thread.join().unwrap()
    }
}

/// Loses its lock, lets go of it, and returns with state to commit.
#[tool]
async fn spend(url: &str, ctx: &mut ToolContext) -> Result<(), ToolError> {
    let _wallet = ctx.lock("wallet").await?;
    cut_locks(url).await;
    ctx.state_mut().set("spent", true)
}

fn registry() -> tool_runtime::RegistryBuilder {
    discover!(self)
}

mod postgres {
    use super::*;

    #[tokio::test]
    #[ignore = "needs PostgreSQL"]
    async fn a_lost_lock_fails_journal_writes_until_it_is_taken_again() {
        let place = Place::postgres().await;
        let (first, second) = (place.context("ada", "one"), place.elsewhere());
        let lost = first.lock("wallet").await.unwrap();
        cut_locks(&place.url).await;
        let taken = soon(second.lock("wallet")).await.unwrap();
        second.journal(Scope::App).put("nonce", &2).await.unwrap();

        let journal = first.journal(Scope::App);
        assert_lost(journal.put("nonce", &1).await);
        assert_lost(journal.put_new("other", &1).await);
        drop((lost, taken));
        assert_lost(journal.remove("nonce").await);
        assert_eq!(journal.list("").await.unwrap(), [("nonce".to_owned(), 2)]);

        let _wallet = soon(first.lock("wallet")).await.unwrap();
        journal.put("nonce", &3).await.unwrap();
    }

    #[tokio::test]
    #[ignore = "needs PostgreSQL"]
    async fn a_lost_lock_fails_the_commit_that_follows_its_release() {
        let place = Place::postgres().await;
        let registry = registry().store(place.store.clone()).build().unwrap();
        let arguments = serde_json::json!({ "url": place.url });
        assert_lost(registry.call("spend", arguments).await);
        assert_eq!(place.store.list(&Default::default()).await.unwrap(), []);
    }

    #[tokio::test]
    #[ignore = "needs PostgreSQL"]
    async fn a_connection_cut_after_the_release_fails_nothing() {
        let place = Place::postgres().await;
        let ctx = place.context("ada", "one");
        for round in 0..2 {
            drop(ctx.lock("wallet").await.unwrap());
            ctx.journal(Scope::App).put("before", &round).await.unwrap();
            cut_locks(&place.url).await;
            ctx.journal(Scope::App).put("after", &round).await.unwrap();
        }
    }

    #[tokio::test]
    #[ignore = "needs PostgreSQL"]
    async fn a_lock_lost_during_a_write_passes_on_only_after_that_write() {
        let place = Place::postgres().await;
        let frozen = Frozen::holding_the_wallet(&place);
        cut_locks(&place.url).await;
        let next = place.context("ada", "one");
        let too_early = tokio::time::timeout(Duration::from_millis(500), next.lock("wallet"));
        too_early.await.unwrap_err();

        frozen.thaw().unwrap();
        let _wallet = soon(next.lock("wallet")).await.unwrap();
        assert_eq!(next.state().get("app:hot").await.unwrap(), Some(100));
    }

    #[tokio::test]
    #[ignore = "needs PostgreSQL"]
    async fn a_frozen_commit_stalls_only_its_key_and_is_then_undone() {
        let place = Place::postgres().await;
        let frozen = Frozen::holding_the_wallet(&place);
        let write =
            |keys: [&str; 2]| increment(place.context("ada", "one"), keys.map(String::from).into());
        let mut stalled = JoinSet::from_iter((0..20).map(|_| write(["app:cold", "app:hot"])));
        tokio::time::sleep(Duration::from_millis(500)).await;

        // The second key is in the same group of 1,024 as the frozen one.
        let ctx = place.context("bob", "two");
        for _ in 0..2 {
            let _other = soon(ctx.lock("other")).await.unwrap();
            soon(write(["app:cold", "app:3736"])).await;
        }
        assert!(stalled.try_join_next().is_none());

        // Each of these would fail after 45 s.
        stalled.join_all().await;
        assert_eq!(frozen.thaw().unwrap_err().kind(), ErrorKind::Store);
        assert_eq!(ctx.state().get("app:hot").await.unwrap(), Some(20));
        assert_eq!(ctx.state().get("app:cold").await.unwrap(), Some(22));
    }

    #[tokio::test]
    #[ignore = "needs PostgreSQL"]
    async fn large_and_small_commits_shut_each_other_out() {
        let place = Place::postgres().await;
        let stores = [place.store.clone(), place.reopened()];
        let commits = (0..40).map(|n| {
            let count = if n % 13 == 0 { 600 } else { 1 };
            let keys = (0..count).map(|key| format!("app:{key}")).collect();
            increment(
                ToolContext::on_store(stores[n % 2].clone(), Caller::new()),
                keys,
            )
        });
        JoinSet::from_iter(commits).join_all().await;
        let ctx = place.elsewhere();
        assert_eq!(ctx.state().get("app:0").await.unwrap(), Some(40));
        assert_eq!(ctx.state().get("app:599").await.unwrap(), Some(4));
    }
}
