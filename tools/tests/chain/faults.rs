//! Contracts whose transactions succeed and achieve nothing.

use serde_json::{Value, json};
use tool_runtime::{Effect, ErrorKind};
use tools::sandbox::OWNER;

use crate::tap::{Mishap, SEND};
use crate::world::*;

on_both_nodes!(
    a_deleverage_that_does_not_help_is_not_sent,
    a_rebalance_that_does_harm_is_not_sent,
    a_router_that_burns_its_gas_is_explained,
    settings_that_cannot_be_changed_are_explained,
    a_vault_that_gives_nothing_back_is_not_paid,
    a_failed_harvest_is_an_error_or_a_warning,
    a_fault_that_starts_after_the_simulation_is_reported,
    a_call_inside_try_catch_gets_the_gas_that_it_wants,
);

async fn a_deleverage_that_does_not_help_is_not_sent(node: Node) {
    let world = World::faulty(node).await.invested().await;
    world.set_price("155").await;
    for (fault, words) in [
        (Fault::NeverRepays, "repaid no debt, and raised its LTV"),
        (Fault::RepaysDearly, "would not make the strategy safer"),
        (Fault::FailsSilently, r#"failed: "revert""#),
    ] {
        world.switch_on(fault).await;
        world.refuses("auto_deleverage", json!({}), words).await;
    }
}

async fn a_rebalance_that_does_harm_is_not_sent(node: Node) {
    let world = World::faulty(node).await.invested().await;
    world.deposit("500").await;
    for (fault, words) in [
        (Fault::FailsSilently, r#"failed: "revert""#),
        (Fault::StrandsLoan, "WETH that it could not swap"),
    ] {
        world.switch_on(fault).await;
        world.refuses("rebalance_vault", json!({}), words).await;
    }
    world.switch_on(Fault::KeepsDebt).await;
    world
        .ok(
            "update_strategy_target_weights",
            json!({"leverageStrategyBps": 1000, "aaveStrategyBps": 9000}),
        )
        .await;
    world
        .refuses(
            "rebalance_vault",
            json!({}),
            "from 55% to 87%, which is critical",
        )
        .await;
}

async fn a_router_that_burns_its_gas_is_explained(node: Node) {
    let world = World::faulty(node).await;
    world.deposit("1000").await;
    world
        .send(OWNER, world.at.leverage_strategy, togglePauseCall {})
        .await;
    world
        .refuses(
            "rebalance_vault",
            json!({}),
            "runs out of gas (the leverage strategy is paused",
        )
        .await;
}

async fn settings_that_cannot_be_changed_are_explained(node: Node) {
    let world = World::faulty(node).await;
    for (fault, about_params, about_pausing) in [
        (
            Fault::RouterOnly,
            "no account can give it",
            "no account can give it",
        ),
        (
            Fault::IgnoresSettings,
            "left its parameters as they were",
            "did not end up paused",
        ),
    ] {
        world.switch_on(fault).await;
        world
            .refuses(
                "update_leverage_params",
                json!({"maxDepth": 2, "borrowFactor": 5000}),
                about_params,
            )
            .await;
        world
            .refuses(
                "set_leverage_strategy_paused",
                json!({"paused": true}),
                about_pausing,
            )
            .await;
    }
}

async fn a_vault_that_gives_nothing_back_is_not_paid(node: Node) {
    let world = World::faulty(node).await;
    world.deposit("10").await;
    world.switch_on(Fault::KeepsFunds).await;
    world
        .refuses("vault_deposit", json!({"amount": "1"}), "gave no shares")
        .await;
    world
        .refuses("vault_withdraw", json!({"shares": "1"}), "gave no LINK")
        .await;
}

async fn a_failed_harvest_is_an_error_or_a_warning(node: Node) {
    let world = World::faulty(node).await.invested().await;
    world.wait(365 * DAY).await;
    world.switch_on(Fault::FailsSilently).await;
    let partial = world.run("harvest_strategy").await;
    assert_near(&partial["human"]["profit"], 10.0);
    assert!(
        partial["warning"]
            .as_str()
            .unwrap()
            .contains(&world.at.leverage_strategy.to_string())
    );

    let balances = world.run("get_user_balances").await;
    assert!(
        balances["warning"]
            .as_str()
            .unwrap()
            .contains("strategies insufficient")
    );
    world
        .refuses(
            "vault_withdraw",
            json!({"shares": "1000"}),
            "fewer shares may work",
        )
        .await;

    world.list_strategies(&[world.at.leverage_strategy]).await;
    world
        .refuses("harvest_strategy", json!({}), r#"failed: "revert""#)
        .await;
}

async fn a_fault_that_starts_after_the_simulation_is_reported(node: Node) {
    let world = World::faulty(node).await.invested().await;
    world.approve_all().await;
    let params = json!({"maxDepth": 2, "borrowFactor": 5000});
    for (fault, tool, arguments, words) in [
        (
            Fault::KeepsFunds,
            "vault_deposit",
            json!({"amount": "1"}),
            "was mined, but did not do its job: the contract gave no shares",
        ),
        (
            Fault::RouterOnly,
            "update_leverage_params",
            params,
            r#"reverted: "not router""#,
        ),
        (
            Fault::NeverRepays,
            "auto_deleverage",
            json!({}),
            "was mined, but did not do its job: the strategy repaid no debt",
        ),
    ] {
        let mut switch: Option<Value> = Some(world.fault(fault));
        world.tap.spoil(move |methods| {
            switch
                .take_if(|_| methods.contains(&SEND))
                .map_or(Mishap::None, Mishap::After)
        });
        let error = world.call(tool, arguments).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Failed);
        let reverts = matches!(fault, Fault::RouterOnly);
        assert_eq!(
            error.effect(),
            if reverts {
                Effect::Nothing
            } else {
                Effect::Done
            }
        );
        assert_says(&error, "transaction 0x");
        assert_says(&error, words);
    }
}

async fn a_call_inside_try_catch_gets_the_gas_that_it_wants(node: Node) {
    let world = World::faulty(node).await.invested().await;
    world.set_price("155").await;
    world.switch_on(Fault::WantsSpareGas).await;
    let repayment = world.run("auto_deleverage").await;
    assert!(
        repayment["gasUsed"].as_u64().unwrap() * 3 / 2 < 1_200_000,
        "the usual limit would have been enough: {repayment}"
    );
    assert_eq!(
        world.run("check_liquidation_risk").await["raw"]["debt"],
        "0"
    );
}
