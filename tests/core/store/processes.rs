//! Several processes on one store, some of them killed. The other processes are this test binary again.

use std::io::{BufRead, BufReader, Lines};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use tool_runtime::{
    Artifact, Call, Caller, ErrorKind, Registry, Scope, Store, ToolContext, ToolError, discover,
    tool,
};

use crate::support::{Place, caller, kind};

on_sql_stores!(
    two_processes_lose_none_of_a_thousand_increments,
    a_hundred_kills_lose_no_acknowledged_write_and_tear_none,
    a_killed_call_frees_its_lock_and_is_not_run_again,
);

const COUNTERS: [&str; 3] = ["n", "user:n", "app:n"];

/// Adds one to a counter.
#[tool]
async fn increment(key: &str, ctx: &mut ToolContext) -> Result<(), ToolError> {
    ctx.state_mut().update(key, |n: u64| n + 1)
}

/// Writes one of everything, in one commit.
#[tool]
async fn step(ctx: &mut ToolContext) -> Result<(), ToolError> {
    for key in COUNTERS {
        increment(key, ctx).await?;
    }
    ctx.artifacts_mut()
        .save("log", Artifact::text("x".repeat(9000)))?;
    ctx.memory_mut().add("stepped").map(drop)
}

/// Takes the lock, records a payment and never finishes.
#[tool]
async fn hold(ctx: &ToolContext) -> Result<(), ToolError> {
    let _wallet = ctx.lock("wallet").await?;
    ctx.journal(Scope::Store).put("sent", &1).await?;
    println!("\nsay holding");
    std::future::pending().await
}

fn registry(store: Store) -> Registry {
    discover!(self).store(store).build().unwrap()
}

#[tokio::test]
#[ignore = "is the second process of other tests"]
async fn worker() {
    let setting = |name| std::env::var(name).expect("other tests start this one");
    let registry = registry(Store::open(&setting("WORKER_STORE")).unwrap());
    match setting("WORKER_JOB").as_str() {
        "hold" => drop(
            registry
                .run(Call::new("hold", "{}").idempotency_key("k"))
                .await,
        ),
        "step" => loop {
            match registry.call("step", "{}").await {
                Ok(output) => println!("\nsay {}", output.actions().state_delta["n"].json()),
                Err(error) => return println!("\nsay {:?}: {error}", error.kind()),
            }
        },
        key => {
            // Each call has a session or user of its own wherever the scope allows, so that none waits its turn.
            let callers = (0..500).map(|n| match key {
                "n" => caller("ada", "one"),
                "user:n" => caller("ada", &n.to_string()),
                _ => caller(&n.to_string(), "one"),
            });
            let calls = callers.map(|caller| {
                Call::new("increment", serde_json::json!({ "key": key })).caller(caller)
            });
            let results = registry.run_batch(calls).await;
            println!("\nsay {:?}", results.into_iter().find_map(Result::err));
        }
    }
}

struct Worker {
    process: Child,
    output: Lines<BufReader<ChildStdout>>,
}

impl Worker {
    fn start(place: &Place, job: &str) -> Self {
        Self::start_after("", place, job)
    }

    fn start_after(shell_setup: &str, place: &Place, job: &str) -> Self {
        let mut process = Command::new("sh")
            .args([
                "-c",
                &format!(
                    "{shell_setup} exec \"$0\" --exact store::processes::worker --ignored --nocapture"
                ),
            ])
            .arg(std::env::current_exe().unwrap())
            .envs([("WORKER_STORE", &*place.url), ("WORKER_JOB", job)])
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        Self {
            output: BufReader::new(process.stdout.take().unwrap()).lines(),
            process,
        }
    }
}

impl Iterator for Worker {
    type Item = String;

    fn next(&mut self) -> Option<String> {
        self.output
            .find_map(|line| Some(line.unwrap().strip_prefix("say ")?.to_owned()))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

async fn two_processes_lose_none_of_a_thousand_increments(place: Place) {
    for key in COUNTERS {
        for mut worker in [Worker::start(&place, key), Worker::start(&place, key)] {
            assert_eq!(worker.next().unwrap(), "None");
        }
        assert_eq!(
            place.context("ada", "one").state().get(key).await.unwrap(),
            Some(1000),
            "{key}"
        );
    }
}

/// How many steps were committed, having checked that each was whole.
async fn whole_steps(place: &Place) -> usize {
    // A server may still be finishing the commit of a process that has died. Writing waits for that.
    let mut ctx = place.context_for(Caller::new());
    ctx.state_mut().update("n", |n: u64| n).unwrap();
    ctx.commit().await.unwrap();

    let steps = ctx.artifacts().versions("log").await.unwrap().len();
    for key in COUNTERS {
        assert_eq!(ctx.state().get(key).await.unwrap(), Some(steps), "{key}");
    }
    assert_eq!(
        ctx.artifacts()
            .load("log")
            .await
            .unwrap()
            .unwrap()
            .bytes
            .len(),
        9000
    );
    assert_eq!(
        ctx.memory()
            .search("stepped", usize::MAX)
            .await
            .unwrap()
            .len(),
        steps
    );
    steps
}

async fn a_hundred_kills_lose_no_acknowledged_write_and_tear_none(place: Place) {
    let mut random = fastrand::Rng::with_seed(9);
    for _ in 0..100 {
        let mut worker = Worker::start(&place, "step");
        let first = worker.next().unwrap();
        std::thread::sleep(Duration::from_micros(random.u64(..15_000)));
        worker.process.kill().unwrap();
        let acknowledged: usize = worker.last().unwrap_or(first).parse().unwrap();
        let stored = whole_steps(&place).await;
        assert!(
            (acknowledged..=acknowledged + 1).contains(&stored),
            "{acknowledged} acknowledged, {stored} stored"
        );
    }
}

async fn a_killed_call_frees_its_lock_and_is_not_run_again(place: Place) {
    let mut worker = Worker::start(&place, "hold");
    assert_eq!(worker.next().unwrap(), "holding");
    let ctx = place.context("bob", "two");
    tokio::time::timeout(Duration::from_millis(200), ctx.lock("wallet"))
        .await
        .unwrap_err();
    drop(worker);

    let _wallet = ctx.lock("wallet").await.unwrap();
    assert_eq!(
        ctx.journal(Scope::Store).get("sent").await.unwrap(),
        Some(1)
    );
    let repeat = Call::new("hold", "{}").idempotency_key("k");
    assert_eq!(
        kind(registry(place.store.clone()).run(repeat).await),
        ErrorKind::OutcomeUnknown
    );
}

#[tokio::test]
async fn a_file_that_cannot_grow_gives_a_clear_error_and_keeps_what_it_had() {
    let place = Place::sqlite().await;
    let mut said = Vec::from_iter(Worker::start_after(
        "trap '' XFSZ; ulimit -f 1024;",
        &place,
        "step",
    ));
    let error = said.pop().unwrap();
    assert!(
        error.starts_with("Store: the tool ran, but saving") && error.contains("disk"),
        "{error}"
    );
    assert_eq!(whole_steps(&place).await, said.len());
}
