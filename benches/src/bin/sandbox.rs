//! The vault's tools on the in-process chain, and how their cost grows with its history.

use std::error::Error;

use benches::{duration, time};
use tokio::runtime::Runtime;
use tool_runtime::{Call, Caller, Decision};
use tools::sandbox::Sandbox;

const BLOCKS: [usize; 2] = [1_000, 10_000];

fn main() -> Result<(), Box<dyn Error>> {
    let runtime = Runtime::new()?;
    println!(
        "{:<32}{:>12}",
        "deploy and fund a sandbox",
        duration(time(Sandbox::new))
    );

    let mut columns = Vec::new();
    for blocks in BLOCKS {
        let folder = tempfile::tempdir()?;
        let file = folder.path().join("sandbox.jsonl");
        let tools = || {
            let sandbox = Sandbox::open(&file).unwrap();
            tools::vault::tools(sandbox.vault())
                .merge(sandbox.controls())
                .build()
                .unwrap()
        };
        let call = |registry: &tool_runtime::Registry, tool: &str, arguments: &str| {
            let call = Call::new(tool, arguments).caller(Caller::new().approver(Decision::Approve));
            runtime.block_on(registry.run(call)).unwrap()
        };
        let registry = tools();
        call(&registry, "vault_deposit", r#"{"amount": "1000"}"#);
        call(&registry, "rebalance_vault", "{}");
        for block in 0..blocks {
            call(
                &registry,
                "sandbox_set_price",
                &format!(r#"{{"price": "{}"}}"#, 100 + block % 2),
            );
        }
        let warm = |tool, arguments| (tool, time(|| call(&registry, tool, arguments)));
        // An identical payment is made only under a new key.
        let mut keys = 0..;
        let mut pay = |tool, arguments: &str| {
            let pay_once = || {
                let call = Call::new(tool, arguments)
                    .caller(Caller::new().approver(Decision::Approve))
                    .idempotency_key(keys.next().unwrap().to_string());
                runtime.block_on(registry.run(call)).unwrap()
            };
            (tool, time(pay_once))
        };
        columns.push([
            (
                "reopen, and read the state",
                time(|| call(&tools(), "get_vault_state", "{}")),
            ),
            warm("get_vault_state", "{}"),
            warm("check_liquidation_risk", "{}"),
            pay("vault_deposit", r#"{"amount": "0.001"}"#),
            pay("vault_withdraw", r#"{"shares": "0.001"}"#),
        ]);
    }

    println!(
        "{:<32}{:>12}{:>12}{:>8}",
        "blocks of history", BLOCKS[0], BLOCKS[1], "ratio"
    );
    for ((work, short), (_, long)) in columns[0].into_iter().zip(columns[1]) {
        println!(
            "{work:<32}{:>12}{:>12}{:>7.1}×",
            duration(short),
            duration(long),
            long / short
        );
    }
    Ok(())
}
