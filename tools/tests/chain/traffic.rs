//! How many round trips a tool takes, and many writes at once.

use std::collections::HashSet;

use serde_json::{Value, json};
use tool_runtime::Call;
use tools::chain::U256;
use tools::sandbox::OWNER;

use crate::tap::Mishap;
use crate::world::*;

on_both_nodes!(
    reads_take_two_round_trips_and_writes_four,
    an_allowance_that_changes_after_consent_is_simulated_as_it_is,
    fifty_concurrent_deposits_each_land_once
);

async fn reads_take_two_round_trips_and_writes_four(node: Node) {
    let world = World::new(node).await.invested().await;
    world.approve_all().await;
    world.wait(DAY).await;
    world.tap.mine_instantly();
    world.tap.take_trips();
    let reads = [
        "get_vault_state",
        "get_strategy_states",
        "get_user_balances",
        "get_vault_apy",
        "get_leverage_strategy_state",
        "check_liquidation_risk",
    ];
    for tool in reads {
        world.run(tool).await;
        let trips = world.tap.take_trips();
        assert_eq!(trips.len(), 2, "{tool}");
        let calls = trips[1]
            .requests()
            .iter()
            .filter(|request| request.method() == "eth_call");
        let blocks: HashSet<_> = calls
            .map(|call| {
                serde_json::from_str::<Value>(call.params().unwrap().get()).unwrap()[1]["blockHash"]
                    .take()
            })
            .collect();
        assert!(
            blocks.len() == 1 && !blocks.contains(&Value::Null),
            "{tool} read at {blocks:?}"
        );
    }
    for (tool, arguments) in [
        ("vault_deposit", json!({"amount": "100"})),
        ("vault_withdraw", json!({"shares": "1"})),
        ("rebalance_vault", json!({})),
        ("harvest_strategy", json!({})),
        ("auto_deleverage", json!({})),
        (
            "update_strategy_target_weights",
            json!({"leverageStrategyBps": 1, "aaveStrategyBps": 9999}),
        ),
        (
            "update_leverage_params",
            json!({"maxDepth": 1, "borrowFactor": 1}),
        ),
        ("set_leverage_strategy_paused", json!({"paused": true})),
    ] {
        world.ok(tool, arguments).await;
        assert_eq!(world.tap.take_trips().len(), 4, "{tool}");
    }
}

async fn an_allowance_that_changes_after_consent_is_simulated_as_it_is(node: Node) {
    let world = World::new(node).await.invested().await;
    world.tap.mine_instantly();
    // The deposit needs no approval once the allowance is granted, and one once it is taken back.
    for (value, amount, transactions) in [(U256::MAX, "1", 1), (U256::ZERO, "2", 2)] {
        let spender = world.at.vault;
        let change = transaction(OWNER, world.at.asset, &approveCall { spender, value });
        let (nonce, mut trips) = (world.nonce().await, 0..);
        world.tap.spoil(move |_| match trips.next() {
            Some(1) => Mishap::After(change.clone()),
            _ => Mishap::None,
        });
        assert_eq!(world.deposit(amount).await["human"]["amount"], amount);
        assert_eq!(world.nonce().await, nonce + 1 + transactions);
    }
    assert_eq!(world.allowance().await, U256::ZERO);
}

async fn fifty_concurrent_deposits_each_land_once(node: Node) {
    let world = World::new(node).await;
    let nonce = world.nonce().await;
    let mut deposits = tokio::task::JoinSet::new();
    for key in 0..50 {
        let registry = world.registry.clone();
        deposits.spawn(async move {
            registry
                .run(
                    Call::new("vault_deposit", json!({"amount": "2"}))
                        .caller(approving())
                        .idempotency_key(format!("{key}")),
                )
                .await
        });
    }
    let results = deposits
        .join_all()
        .await
        .into_iter()
        .map(|result| result.unwrap().parse::<Value>().unwrap()["tx"].take());
    assert_eq!(results.collect::<HashSet<_>>().len(), 50);
    assert_eq!(world.shares().await, "100");
    assert_eq!(
        world.nonce().await,
        nonce + 100,
        "an approval and a deposit each"
    );
}
