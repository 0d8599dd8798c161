//! What the tools answer and do when the contracts are sound.

use alloy_primitives::U256;
use serde_json::{Value, json};
use tool_runtime::Caller;
use tools::sandbox::{Blueprint, KEEPER};
use tools::vault::{Contracts, Vault};

use crate::world::*;

on_both_nodes!(
    a_price_shock_is_found_and_repaired,
    amounts_follow_the_tokens_own_decimals,
    a_withdrawal_pays_what_was_quoted_and_keeps_the_ltv,
    the_bands_start_at_70_and_80_percent,
    apy_follows_the_share_price_and_not_deposits,
    profit_is_harvested_once_there_is_some,
    weights_change_but_never_drop_a_funded_strategy,
    parameters_and_pausing_take_effect,
);

async fn a_price_shock_is_found_and_repaired(node: Node) {
    let world = World::new(node).await;
    let empty = world.run("check_liquidation_risk").await;
    assert_eq!((&empty["ltv"], &empty["safe"]), (&json!(0.0), &json!(true)));
    assert_eq!(empty["chain"]["sandbox"], node == Node::Sandbox);

    let deposit = world.deposit("1000").await;
    assert_eq!(
        deposit["human"],
        json!({"amount": "1000", "shares": "1000"})
    );
    assert_eq!(world.allowance().await, U256::ZERO);
    let state = world.run("get_vault_state").await;
    assert_eq!(state["raw"]["totalAssets"], "1000000000000000000000");
    assert_eq!(
        state["human"],
        json!({"totalAssets": "1000", "totalSupply": "1000", "totalManaged": "1000"})
    );

    assert_eq!(
        world.run("rebalance_vault").await["human"],
        json!({"invested": "1000", "returned": "0"})
    );
    let strategies = &world.run("get_strategy_states").await["strategies"];
    assert_eq!(
        strategies[0]["strategy"],
        world.at.leverage_strategy.to_string()
    );
    assert_eq!(
        strategies[0]["human"],
        json!({"balance": "800", "targetPercent": "80%"})
    );
    assert_eq!(
        strategies[1]["raw"],
        json!({"balance": "200000000000000000000", "targetBps": "2000"})
    );
    world
        .refuses("rebalance_vault", json!({}), "at their targets")
        .await;

    // Three loops at 60% borrow 480 + 288 + 172.8 LINK's worth.
    let leverage = world.run("get_leverage_strategy_state").await;
    assert_near(&leverage["human"]["collateral"], 1740.8);
    assert_near(&leverage["human"]["borrowedWETH"], 9.408);
    assert_near(&leverage["ltv"], 940.8 / 1740.8);

    world.set_price("155").await;
    let shocked = world.run("check_liquidation_risk").await;
    assert_near(&shocked["ltv"], 9.408 * 155.0 / 1740.8);
    assert_near(
        &shocked["ltv"],
        f64::from(world.view(world.at.leverage_strategy, getLTVCall {}).await) / 1e18,
    );
    assert_eq!(
        [&shocked["safe"], &shocked["warning"], &shocked["critical"]],
        [false, false, true]
    );

    assert_near(
        &world.run("auto_deleverage").await["human"]["repaidWETH"],
        9.408,
    );
    let repaired = world.run("check_liquidation_risk").await;
    assert_eq!(
        (&repaired["level"], &repaired["raw"]["debt"]),
        (&json!("safe"), &json!("0"))
    );
    world.refuses("auto_deleverage", json!({}), "no debt").await;
}

async fn amounts_follow_the_tokens_own_decimals(node: Node) {
    let world = World::with(
        node,
        Blueprint {
            asset_decimals: 6,
            ..Blueprint::default()
        },
    )
    .await;
    assert_eq!(
        world.deposit("1000.000001").await["raw"]["amount"],
        "1000000001"
    );
    let error = world
        .refuses("vault_deposit", json!({"amount": "1.0000001"}), "at most 6")
        .await;
    assert_eq!(error.issues()[0].path, "/amount");
    world.run("rebalance_vault").await;
    let risk = world.run("check_liquidation_risk").await;
    assert_near(&risk["human"]["debt"], 940.8);
    assert_near(&risk["ltv"], 940.8 / 1740.8);
    let shares = world.shares().await;
    assert_near(
        &world.ok("vault_withdraw", json!({"shares": shares})).await["human"]["amount"],
        990.0,
    );
}

async fn a_withdrawal_pays_what_was_quoted_and_keeps_the_ltv(node: Node) {
    let world = World::new(node).await.invested().await;
    let before = world.run("get_user_balances").await;
    assert_eq!(
        before["human"],
        json!({"shares": "1000", "withdrawable": "990", "wallet": "9000"})
    );
    assert_eq!(before.get("warning"), None);
    world
        .refuses(
            "vault_withdraw",
            json!({"shares": "1000.5"}),
            "holds 1000 shares",
        )
        .await;
    world
        .refuses(
            "vault_deposit",
            json!({"amount": "9001"}),
            "holds 9000 LINK",
        )
        .await;

    assert_near(
        &world.ok("vault_withdraw", json!({"shares": "100.5"})).await["human"]["amount"],
        99.495,
    );
    assert_near(
        &world.run("check_liquidation_risk").await["ltv"],
        940.8 / 1740.8,
    );
    world.ok("vault_withdraw", json!({"shares": "899.5"})).await;
    assert_near(
        &world.run("get_user_balances").await["human"]["wallet"],
        9990.0,
    );
    let stranger = world.ok("get_user_balances", json!({"user": KEEPER})).await;
    assert_eq!(stranger["human"]["withdrawable"], "0");
}

async fn the_bands_start_at_70_and_80_percent(node: Node) {
    let world = World::new(node).await.invested().await;
    for (price, level) in [
        ("129.52", "safe"),
        ("129.53", "warning"),
        ("148.02", "warning"),
        ("148.03", "critical"),
    ] {
        world.set_price(price).await;
        let risk = world.run("check_liquidation_risk").await;
        assert_eq!(
            (&risk["level"], &risk[level]),
            (&json!(level), &json!(true)),
            "{risk}"
        );
    }
    world.set_price("200").await;
    world
        .refuses("auto_deleverage", json!({}), "frees no collateral")
        .await;
    let stuck = world.run("get_user_balances").await;
    assert_near(&stuck["human"]["withdrawable"], 198.0);
}

async fn apy_follows_the_share_price_and_not_deposits(node: Node) {
    let world = World::new(node).await;
    assert_eq!(world.run("get_vault_apy").await["baseline"], "none");
    world.deposit("1000").await;
    let first = world.run("get_vault_apy").await;
    assert_eq!(
        (&first["baseline"], &first["apy"]),
        (&json!("set"), &Value::Null)
    );

    world.deposit("100").await;
    let early = world.run("get_vault_apy").await;
    assert_eq!(
        (&early["baseline"], &early["apy"]),
        (&json!("found"), &Value::Null)
    );
    assert!(early["message"].as_str().unwrap().contains("too short"));
    world.wait(3600).await;
    assert_eq!(world.run("get_vault_apy").await["apy"], 0.0);

    world.run("rebalance_vault").await;
    assert_eq!(
        world
            .ok("get_vault_apy", json!({"resetBaseline": true}))
            .await["baseline"],
        "set"
    );
    world.wait(73 * DAY).await;
    // For each 1,000 LINK, 1,940.8 earn 5% and 940.8 cost 2%, over a fifth of a year.
    let growth: f64 = (1940.8 * 0.05 - 940.8 * 0.02) / 1000.0 / 5.0;
    let measured = world.run("get_vault_apy").await;
    assert_near(&measured["growth"], growth);
    assert_near(&measured["apy"], (1.0 + growth).powi(5) - 1.0);
    assert_eq!(measured["readable"], "8.07%");

    world.set_price("120").await;
    assert!(world.run("get_vault_apy").await["apy"].as_f64().unwrap() < 0.0);
    let elsewhere = world
        .call_as(Caller::new().session("other"), "get_vault_apy", json!({}))
        .await
        .unwrap();
    assert_eq!(elsewhere["baseline"], "set");
}

async fn profit_is_harvested_once_there_is_some(node: Node) {
    let world = World::new(node).await;
    world
        .refuses("harvest_strategy", json!({}), "no profit")
        .await;
    let world = world.invested().await;
    world.wait(365 * DAY).await;
    assert_near(
        &world.run("harvest_strategy").await["human"]["profit"],
        78.224,
    );
    assert_near(
        &world.run("get_vault_state").await["human"]["totalAssets"],
        78.224 * 0.9,
    );
}

async fn weights_change_but_never_drop_a_funded_strategy(node: Node) {
    const TOOL: &str = "update_strategy_target_weights";
    let weights =
        |leverage, aave| json!({"leverageStrategyBps": leverage, "aaveStrategyBps": aave});
    let mut world = World::new(node).await.invested().await;
    world.refuses(TOOL, weights(5000, 4000), "not 9000").await;
    world.refuses(TOOL, weights(8000, 2000), "already").await;
    assert_eq!(
        world.ok(TOOL, weights(0, 10_000)).await["newWeights"],
        json!({"leverage": 0, "aave": 10_000})
    );
    assert_near(
        &world.run("rebalance_vault").await["human"]["returned"],
        800.0,
    );
    assert_eq!(
        world.run("check_liquidation_risk").await["raw"]["debt"],
        "0"
    );

    // A third strategy takes the funded one's place in the settings.
    let create_strategy = Blueprint::default().plan().1.swap_remove(8).data;
    let third = world.create(&create_strategy, &[]).await;
    for (aave_strategy, words) in [
        (third, "would drop the strategy"),
        (KEEPER, "is it the right contract"),
        (world.at.leverage_strategy, "not one that only lends"),
    ] {
        let contracts = Contracts {
            aave_strategy: Some(aave_strategy),
            ..world.at.contracts()
        };
        world.use_vault(Vault::new(world.chain.clone(), contracts).wallet(wallet()));
        world.refuses(TOOL, weights(5000, 5000), words).await;
    }
}

async fn parameters_and_pausing_take_effect(node: Node) {
    let world = World::new(node).await;
    let changed = world
        .ok(
            "update_leverage_params",
            json!({"maxDepth": 6, "borrowFactor": 8000}),
        )
        .await;
    assert_eq!(
        changed["newParams"],
        json!({"maxDepth": 6, "borrowFactor": "80%"})
    );
    world
        .refuses(
            "update_leverage_params",
            json!({"maxDepth": 6, "borrowFactor": 8000}),
            "already",
        )
        .await;
    let world = world.invested().await;
    assert_near(
        &world.run("check_liquidation_risk").await["ltv"],
        1.0 - 0.2 / (1.0 - 0.8f64.powi(7)),
    );

    assert_eq!(
        world
            .ok("set_leverage_strategy_paused", json!({"paused": true}))
            .await["paused"],
        true
    );
    assert_eq!(
        world.run("get_leverage_strategy_state").await["paused"],
        true
    );
    world
        .refuses(
            "set_leverage_strategy_paused",
            json!({"paused": true}),
            "paused already",
        )
        .await;
    world
        .refuses("auto_deleverage", json!({}), "is paused")
        .await;
    world
        .ok("set_leverage_strategy_paused", json!({"paused": false}))
        .await;
    world.ok("auto_deleverage", json!({"maxLoops": 1})).await;
    assert_eq!(world.run("check_liquidation_risk").await["level"], "safe");
}

#[tokio::test]
async fn the_owner_can_fund_one_strategy_directly() {
    alloy_sol_types::sol! { function moveFundsToStrategy(address strategy, uint256 amount); }
    let world = World::new(Node::Sandbox).await;
    world.deposit("100").await;
    let (strategy, amount) = (world.at.aave_strategy, wei("30"));
    let funding = moveFundsToStrategyCall { strategy, amount };
    world
        .send(tools::sandbox::OWNER, world.at.router, funding)
        .await;
    let states = world.run("get_strategy_states").await;
    assert_near(&states["strategies"][1]["human"]["balance"], 30.0);
}
