//! Several processes with one key and one store, some of them killed.

use std::collections::HashSet;

use crate::program::{Home, settings_for};
use crate::tap::Mishap;
use crate::world::{Node, World};

on_both_nodes!(
    a_process_killed_at_any_step_pays_once,
    processes_that_share_a_store_never_share_a_nonce
);

const DEPOSIT: [&str; 4] = ["call", "vault_deposit", r#"{"amount": "5"}"#, "--yes"];

async fn a_process_killed_at_any_step_pays_once(node: Node) {
    let (world, home) = (World::new(node).await, Home::new());
    home.write(".env", settings_for(&world).await);
    // Every round trip of a first payment, each time with another amount.
    world.tap.mine_instantly();
    world.tap.take_trips();
    home.json(&DEPOSIT).await;
    let (steps, mut expected) = (world.tap.take_trips().len(), 5);
    let cuts = (0..steps).flat_map(|step| [(step, false), (step, true)]);
    for (amount, (step, delivered)) in (6..).zip(cuts) {
        let arguments = format!(r#"{{"amount": "{amount}"}}"#);
        let deposit = ["call", "vault_deposit", &arguments, "--yes"];
        let mut trips = 0..;
        world.tap.spoil(move |_| {
            if trips.next() == Some(step) {
                Mishap::Hang { delivered }
            } else {
                Mishap::None
            }
        });
        let mut process = home.command(&deposit).spawn().unwrap();
        tokio::select! {
            () = world.tap.hung.notified() => {}
            status = process.wait() => panic!("finished before step {step}: {status:?}"),
        }
        process.kill().await.unwrap();
        world.tap.mend();

        let retry = home.json(&deposit).await;
        assert_eq!(
            retry["human"]["shares"],
            amount.to_string(),
            "step {step}: {retry}"
        );
        if node == Node::Sandbox {
            assert_eq!(
                retry["recovered"].is_string(),
                (step, delivered) >= (steps - 2, true),
                "step {step}: {retry}"
            );
        }
        expected += amount;
        assert_eq!(world.shares().await, expected.to_string(), "step {step}");
    }
}

async fn processes_that_share_a_store_never_share_a_nonce(node: Node) {
    let (world, home) = (World::new(node).await, Home::new());
    home.write(".env", settings_for(&world).await);
    assert_eq!(deposit_together(&home, &DEPOSIT).await, 8);
    assert_eq!(world.shares().await, "40");
}

#[tokio::test(flavor = "multi_thread")]
async fn processes_share_one_new_sandbox() {
    let home = Home::new();
    assert_eq!(
        deposit_together(&home, &[&DEPOSIT[..], &["--sandbox"]].concat()).await,
        8
    );
    assert_eq!(
        home.json(&["--sandbox", "call", "get_vault_state"]).await["human"]["totalSupply"],
        "40"
    );
}

/// Starts eight processes at once, each with its own idempotency key, and counts their distinct transactions.
async fn deposit_together(home: &Home, arguments: &[&str]) -> usize {
    let start = |key| {
        home.command(arguments)
            .args(["--idempotency-key", key])
            .spawn()
            .unwrap()
    };
    let mut hashes = HashSet::new();
    for process in ["a", "b", "c", "d", "e", "f", "g", "h"].map(start) {
        let output = process.wait_with_output().await.unwrap();
        assert!(output.status.success(), "{output:?}");
        hashes.insert(
            serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap()["tx"].take(),
        );
    }
    hashes.len()
}
