//! A stateful call on each store, and memory search as memories grow.
//!
//! PostgreSQL is measured when `TOOL_RUNTIME_TEST_POSTGRES` names a server, as it does under
//! `.ci/suites/postgres.sh COMMAND…`.

use std::time::Instant;

use benches::{duration, time};
use tokio::runtime::Runtime;
use tool_runtime::store::Filter;
use tool_runtime::{Call, Caller, Store, ToolContext, ToolError, discover, tool};

const SIZES: [usize; 2] = [10_000, 100_000];

/// Adds one to a counter.
#[tool]
async fn increment(ctx: &mut ToolContext) -> Result<(), ToolError> {
    ctx.state_mut().update("count", |count: u64| count + 1)
}

/// Reads the counter.
#[tool]
async fn count(ctx: &ToolContext) -> Result<Option<u64>, ToolError> {
    ctx.state().get("count").await
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    // Beside the binary, since the system's temporary folder may be in memory.
    let folder = tempfile::tempdir_in(std::env::current_exe()?.with_file_name(""))?;
    let mut stores = vec![
        ("memory", Store::memory()),
        ("SQLite", Store::sqlite(folder.path().join("store.db"))),
    ];
    match std::env::var("TOOL_RUNTIME_TEST_POSTGRES") {
        Ok(server) => stores.push(("PostgreSQL", Store::open(&format!("{server}/postgres"))?)),
        Err(_) => println!("PostgreSQL is left out: TOOL_RUNTIME_TEST_POSTGRES is not set."),
    }
    // Dropping a connection pool needs a runtime.
    let _entered = runtime.enter();
    for (name, store) in stores {
        measure(name, &store, &runtime)?;
    }
    Ok(())
}

fn measure(name: &str, store: &Store, runtime: &Runtime) -> Result<(), Box<dyn std::error::Error>> {
    let app = format!("benchmark {}", std::process::id());
    let registry = discover!().store(store.clone()).build()?;
    let user = |id: &str| Caller::new().app(&app).user(id);
    let (ada, mut keys) = (user("ada"), 0_u64..);
    let call = |tool| Call::new(tool, "{}").caller(ada.clone());
    let run = |call| runtime.block_on(registry.run(call)).unwrap();
    let mut contexts = ["ada", "bob"].map(|id| ToolContext::on_store(store.clone(), user(id)));
    runtime.block_on(remember(&mut contexts[1], 0..100))?;

    let mut columns = Vec::new();
    for (from, size) in [0, SIZES[0]].into_iter().zip(SIZES) {
        let started = Instant::now();
        runtime.block_on(remember(&mut contexts[0], from..size))?;
        let adding = started.elapsed().as_nanos() as f64 / (size - from) as f64;
        let search = |ctx: &ToolContext, query| {
            time(|| {
                assert_eq!(
                    runtime
                        .block_on(ctx.memory().search(query, 10))
                        .unwrap()
                        .len(),
                    10
                )
            })
        };
        columns.push([
            ("call that reads state", time(|| run(call("count")))),
            ("call that updates state", time(|| run(call("increment")))),
            (
                "the same, with an idempotency key",
                time(|| run(call("increment").idempotency_key(keys.next().unwrap().to_string()))),
            ),
            ("add a memory, 1,000 a commit", adding),
            ("search, 10 match", search(&contexts[0], "order7")),
            ("search, 1% match", search(&contexts[0], "topic7")),
            ("search, all match", search(&contexts[0], "customer")),
            (
                "search by a user with 100 memories",
                search(&contexts[1], "customer"),
            ),
        ]);
    }
    println!("\n{name:<36} {:>10} {:>10} memories", SIZES[0], SIZES[1]);
    for ((work, small), (_, large)) in columns[0].into_iter().zip(columns[1]) {
        println!(
            "{work:<36} {:>10} {:>10} {:>6.1}×",
            duration(small),
            duration(large),
            large / small
        );
    }
    runtime.block_on(store.delete(&Filter {
        app: Some(app.clone()),
        ..Filter::default()
    }))?;
    Ok(())
}

async fn remember(ctx: &mut ToolContext, numbers: std::ops::Range<usize>) -> Result<(), ToolError> {
    for number in numbers {
        let (order, topic) = (number / 10, number % 100);
        ctx.memory_mut().add(format!(
            "The customer wrote about order{order} and topic{topic} on day {number}."
        ))?;
        if number % 1000 == 999 {
            ctx.commit().await?;
        }
    }
    ctx.commit().await.map(drop)
}
