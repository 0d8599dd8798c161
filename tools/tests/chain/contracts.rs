//! Configured contracts that do not belong together, or do not have their roles.

use alloy_primitives::Address;
use alloy_sol_types::SolValue;
use serde_json::json;
use tools::sandbox::Blueprint;
use tools::vault::{Contracts, Vault};

use crate::world::*;

on_both_nodes!(
    a_strategy_of_another_deployment_gives_no_answer,
    swapped_strategies_set_no_weights,
    a_replaced_strategy_does_not_speak_for_the_vault,
    an_aave_account_is_judged_by_its_own_threshold,
);

const WEIGHTS: &str = "update_strategy_target_weights";

fn configure(world: &mut World, leverage: Address, aave: Address) {
    let contracts = Contracts {
        leverage_strategy: Some(leverage),
        aave_strategy: Some(aave),
        ..world.at.contracts()
    };
    world.use_vault(Vault::new(world.chain.clone(), contracts).wallet(wallet()));
}

async fn new_leverage_strategy(world: &World, router: Address) -> Address {
    let arguments = (router, world.at.pool, world.at.swap).abi_encode();
    world
        .create(&Blueprint::default().leverage_strategy, &arguments)
        .await
}

async fn assert_unanswered(world: &World, words: &str) {
    for (tool, arguments) in [
        ("check_liquidation_risk", json!({})),
        ("get_leverage_strategy_state", json!({})),
        ("auto_deleverage", json!({})),
        ("set_leverage_strategy_paused", json!({"paused": true})),
    ] {
        let error = world.refuses(tool, arguments, words).await;
        assert_says(&error, "STRATEGY_LEVERAGE_ADDRESS");
    }
}

async fn a_strategy_of_another_deployment_gives_no_answer(node: Node) {
    let mut world = World::metavault(node).await.invested().await;
    world.set_price("230000").await;
    assert_near(&world.run("check_liquidation_risk").await["ltv"], 0.8612);
    let router = world
        .create(&Blueprint::default().router, &world.at.weth.abi_encode())
        .await;
    let (foreign, aave) = (
        new_leverage_strategy(&world, router).await,
        world.at.aave_strategy,
    );
    configure(&mut world, foreign, aave);
    assert_unanswered(&world, "belongs to another deployment").await;
}

async fn swapped_strategies_set_no_weights(node: Node) {
    let mut world = World::metavault(node).await.invested().await;
    let (leverage, aave) = (world.at.leverage_strategy, world.at.aave_strategy);
    configure(&mut world, aave, leverage);
    let weights = json!({"leverageStrategyBps": 1000, "aaveStrategyBps": 9000});
    world.refuses(WEIGHTS, weights, "may be swapped").await;
    assert_unanswered(&world, "not a strategy that borrows").await;
}

async fn a_replaced_strategy_does_not_speak_for_the_vault(node: Node) {
    let mut world = World::new(node).await;
    let (successor, aave) = (
        new_leverage_strategy(&world, world.at.router).await,
        world.at.aave_strategy,
    );
    world.list_strategies(&[aave]).await;
    world.run("check_liquidation_risk").await;
    world.list_strategies(&[successor, aave]).await;
    assert_unanswered(&world, &format!("the strategy that borrows is {successor}")).await;

    // Setting the weights is how a configured strategy gets onto the list.
    let original = world.at.leverage_strategy;
    configure(&mut world, original, aave);
    world
        .ok(
            WEIGHTS,
            json!({"leverageStrategyBps": 1, "aaveStrategyBps": 9999}),
        )
        .await;
    world.run("check_liquidation_risk").await;
}

async fn an_aave_account_is_judged_by_its_own_threshold(node: Node) {
    let world = World::new(node).await;
    let pool = world
        .create(&code(include_str!("faulty/EModePool.hex")), &[])
        .await;
    for (ltv, level) in [(80, "safe"), (85, "warning"), (91, "critical")] {
        let arguments = json!({"account": Address::with_last_byte(ltv), "pool": pool});
        let risk = world.ok("check_liquidation_risk", arguments).await;
        assert_near(&risk["ltv"], f64::from(ltv) / 100.0);
        assert_eq!(risk["level"], level);
    }
}
