//! Calls a second that each update their session's state on SQLite: 64 sessions against one.

use std::time::Instant;

use benches::{Contender, Goal, race};
use tokio::task::JoinSet;
use tool_runtime::{Call, Caller, Store, ToolContext, ToolError, discover, tool};

const SESSIONS: [u64; 2] = [1, 64];
/// Made one after another by each session, so that the sessions do not stay in step.
const CALLS: u64 = 8;

/// Adds one to a counter.
#[tool]
async fn increment(ctx: &mut ToolContext) -> Result<(), ToolError> {
    ctx.state_mut().update("count", |count: u64| count + 1)
}

/// Reads a counter, and sets it one higher.
#[tool]
async fn read_and_set(ctx: &mut ToolContext) -> Result<(), ToolError> {
    let count: Option<u64> = ctx.state().get("count").await?;
    ctx.state_mut().set("count", count.unwrap_or_default() + 1)
}

fn main() -> anyhow::Result<()> {
    let runtime = tokio::runtime::Runtime::new()?;
    // Beside the binary, since the system's temporary folder may be in memory.
    let folder = tempfile::tempdir_in(std::env::current_exe()?.with_file_name(""))?;
    let store = Store::sqlite(folder.path().join("store.db"));
    let registry = discover!().store(store.clone()).build()?;
    let run = async |tool: &'static str, sessions, calls| {
        let session = |number: u64| {
            let (registry, caller) = (registry.clone(), Caller::new().session(number.to_string()));
            async move {
                for _ in 0..calls {
                    let call = Call::new(tool, "{}").caller(caller.clone());
                    registry.run(call).await.unwrap();
                }
            }
        };
        let started = Instant::now();
        JoinSet::from_iter((0..sessions).map(session))
            .join_all()
            .await;
        started.elapsed()
    };

    println!(
        "{:<36} {:>12} {:>12}",
        "calls a second on SQLite", "1 session", "64 sessions"
    );
    let works = [
        ("updates state", "increment"),
        ("reads state, then sets it", "read_and_set"),
    ];
    let [[one, many], _] = works.map(|(work, tool)| {
        let (runtime, run) = (&runtime, &run);
        let times = race(&mut SESSIONS.map(|sessions| -> Contender<'_> {
            Box::new(move |rounds| runtime.block_on(run(tool, sessions, rounds * CALLS)))
        }));
        let [one, many] = [0, 1].map(|side| times[side] / (SESSIONS[side] * CALLS) as f64);
        println!(
            "{work:<36} {:>12.0} {:>12.0} {:>6.1}×",
            1e9 / one,
            1e9 / many,
            one / many
        );
        [one, many]
    });
    println!();
    let goal = Goal {
        must: 4.0,
        aim: 10.0,
    };
    goal.report("SQLite, 64 sessions against one", many, one);
    Ok(runtime.block_on(store.close())?)
}
