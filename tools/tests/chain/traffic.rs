//! How many round trips a tool takes, and many writes at once.

use std::collections::HashSet;

use serde_json::{Value, json};
use tool_runtime::Call;

use crate::world::*;

on_both_nodes!(
    reads_take_two_round_trips_and_writes_four,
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
