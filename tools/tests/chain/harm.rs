//! Writes that succeed and harm the vault, on a strategy that behaves as MetaVault's does.

use std::sync::{Arc, Mutex};

use alloy_primitives::U256;
use serde_json::{Value, json};
use tool_runtime::{Caller, ConsentRequest, Decision, Effect, ErrorKind};
use tools::vault::{Contracts, Vault};

use crate::program::{Home, settings_for};
use crate::tap::{Mishap, SEND};
use crate::world::*;

on_both_nodes!(
    a_rebalance_into_an_underwater_strategy_is_refused,
    a_withdrawal_into_the_critical_band_needs_a_person,
    a_person_consents_only_to_the_ltv_that_was_shown,
    a_token_consents_to_the_terms_that_were_printed,
    a_harvest_that_strips_the_collateral_is_refused,
    a_strategy_is_guarded_without_being_configured,
    a_deleverage_may_cost_more_only_from_a_critical_ltv,
    a_price_that_moves_with_the_approval_stops_the_deposit,
    a_deposit_that_fails_after_its_approval_leaves_no_allowance,
    a_price_that_moves_with_the_deposit_is_no_success,
    a_wiped_out_vault_has_lost_everything,
    a_preview_rounds_the_ltv_up,
);

/// A person who gives this answer, and the previews that they have seen.
fn person(decision: Decision) -> (Caller, Arc<Mutex<String>>) {
    let seen = Arc::new(Mutex::new(String::new()));
    let notes = seen.clone();
    let caller = Caller::new().approver(move |request: &ConsentRequest| {
        notes.lock().unwrap().push_str(request.preview().unwrap());
        decision
    });
    (caller, seen)
}

/// Mines `transaction` just before the account's `nth` transaction from now, counting from zero.
fn before_send(world: &World, nth: usize, transaction: Value) {
    let mut sends = 0..;
    world.tap.mine_instantly();
    world.tap.spoil(
        move |methods| match methods.contains(&SEND) && sends.next() == Some(nth) {
            true => Mishap::After(transaction.clone()),
            false => Mishap::None,
        },
    );
}

async fn a_rebalance_into_an_underwater_strategy_is_refused(node: Node) {
    let world = World::metavault(node).await.invested().await;
    let state = world.run("get_leverage_strategy_state").await;
    assert_near(&state["human"]["collateral"], 801.196328);
    world.set_price("1000000").await;
    world.deposit("400").await;
    world.deposit("600").await;
    let error = world
        .refuses("rebalance_vault", json!({}), "lowers the share price by 80")
        .await;
    assert_says(&error, "from about 1200 LINK to about 240 LINK");
    let (caller, seen) = person(Decision::Approve);
    world
        .call_as(caller, "rebalance_vault", json!({}))
        .await
        .unwrap_err();
    assert_eq!(*seen.lock().unwrap(), "", "nobody is asked to overrule it");
}

async fn a_withdrawal_into_the_critical_band_needs_a_person(node: Node) {
    let world = World::metavault(node).await.invested().await;
    world.set_price("180000").await;
    let shares = json!({"shares": "600"});
    let error = world
        .refuses("vault_withdraw", shares.clone(), "consent")
        .await;
    assert_eq!(error.kind(), ErrorKind::Denied);

    let (caller, seen) = person(Decision::Approve);
    world
        .call_as(caller, "vault_withdraw", shares)
        .await
        .unwrap();
    let seen = seen.lock().unwrap().clone();
    assert!(
        seen.contains("from 68% to 103%, which is critical"),
        "{seen}"
    );
    assert_eq!(world.shares().await, "400");
}

async fn a_person_consents_only_to_the_ltv_that_was_shown(node: Node) {
    // The withdrawal pays the same at either price, as the strategy is worth nothing.
    let world = World::metavault(node).await.invested().await;
    world.set_price("300000").await;
    let (shock, mut trips) = (world.price("400000"), 0..);
    world.tap.spoil(move |_| match trips.next() {
        Some(1) => Mishap::After(shock.clone()),
        _ => Mishap::None,
    });
    let (caller, seen) = person(Decision::Approve);
    let withdrawal = world.call_as(caller, "vault_withdraw", json!({"shares": "100"}));
    assert_says(&withdrawal.await.unwrap_err(), "terms have worsened");
    assert!(seen.lock().unwrap().contains("from 113% to 116%"));
    assert_eq!(world.shares().await, "1000");
}

async fn a_token_consents_to_the_terms_that_were_printed(node: Node) {
    let (world, home) = (World::metavault(node).await.invested().await, Home::new());
    home.write(".env", settings_for(&world).await);
    let withdraw = ["call", "vault_withdraw", r#"{"shares": "600"}"#];
    let deny = async |options: &[&str], words| {
        let said = home.says(&[&withdraw, options].concat(), 1, words).await;
        let after_option = said.rsplit_once("--confirm ").expect(&said).1;
        after_option
            .chars()
            .take_while(|letter| *letter != '`')
            .collect::<String>()
    };
    let stale = deny(&[], "about 594.5 LINK").await;
    world.set_price("180000").await;
    deny(&["--yes"], "to 103%").await;
    let current = deny(&["--confirm", &stale], "about 274 LINK").await;
    assert_eq!(world.shares().await, "1000");
    world.wait(60).await;
    home.says(
        &[&withdraw[..], &["--confirm", &current]].concat(),
        0,
        "gasUsed",
    )
    .await;
    assert_eq!(world.shares().await, "400");
}

async fn a_harvest_that_strips_the_collateral_is_refused(node: Node) {
    let world = World::metavault(node).await.invested().await;
    let weights = json!({"leverageStrategyBps": 10, "aaveStrategyBps": 9990});
    world.ok("update_strategy_target_weights", weights).await;
    world.run("rebalance_vault").await;
    world
        .refuses(
            "harvest_strategy",
            json!({}),
            "from 24% to 287%, which is critical",
        )
        .await;
}

async fn a_strategy_is_guarded_without_being_configured(node: Node) {
    let mut world = World::metavault(node).await.invested().await;
    world.set_price("180000").await;
    let contracts = Contracts {
        vault: Some(world.at.vault),
        ..Contracts::default()
    };
    world.use_vault(Vault::new(world.chain.clone(), contracts).wallet(wallet()));
    // It is not even on the router's list when the tools first look.
    let (leverage, aave) = (world.at.leverage_strategy, world.at.aave_strategy);
    world.list_strategies(&[aave]).await;
    world.deposit("1").await;
    world.list_strategies(&[leverage, aave]).await;
    world
        .refuses("vault_withdraw", json!({"shares": "600"}), "consent")
        .await;
    world.ok("vault_withdraw", json!({"shares": "1"})).await;
}

async fn a_deleverage_may_cost_more_only_from_a_critical_ltv(node: Node) {
    let world = World::faulty(node).await.invested().await;
    world.switch_on(Fault::LosesMuch).await;
    world.set_price("155").await;
    world
        .refuses("auto_deleverage", json!({}), "over the limit of 5%")
        .await;
    world.switch_on(Fault::LosesSome).await;
    world.set_price("140").await;
    world
        .refuses("auto_deleverage", json!({}), "over the limit of 1%")
        .await;
    world.set_price("155").await;
    let (caller, seen) = person(Decision::Approve);
    world
        .call_as(caller, "auto_deleverage", json!({}))
        .await
        .unwrap();
    assert!(
        seen.lock()
            .unwrap()
            .contains("lowers the share price by 3.2%")
    );
}

async fn a_price_that_moves_with_the_approval_stops_the_deposit(node: Node) {
    let world = World::metavault(node).await.invested().await;
    world.set_price("200000").await;
    before_send(&world, 0, world.price("100"));
    let (caller, seen) = person(Decision::Approve);
    let deposit = world.call_as(caller, "vault_deposit", json!({"amount": "999"}));
    let error = deposit.await.unwrap_err();
    assert!(seen.lock().unwrap().contains("about 2490 shares"));
    assert_says(&error, "terms have worsened");
    assert_eq!(error.effect(), Effect::Nothing);
    assert_eq!(
        (world.shares().await, world.allowance().await),
        (json!("1000"), U256::ZERO)
    );
    world.deposit("999").await;
}

async fn a_deposit_that_fails_after_its_approval_leaves_no_allowance(node: Node) {
    let world = World::faulty(node).await;
    before_send(&world, 1, world.fault(Fault::Closed));
    let error = world
        .call("vault_deposit", json!({"amount": "5"}))
        .await
        .unwrap_err();
    assert_says(&error, r#"reverted: "closed""#);
    assert_eq!(
        (error.effect(), world.allowance().await),
        (Effect::Nothing, U256::ZERO)
    );
}

async fn a_price_that_moves_with_the_deposit_is_no_success(node: Node) {
    let world = World::metavault(node).await.invested().await;
    world.set_price("200000").await;
    before_send(&world, 1, world.price("100"));
    let amount = json!({"amount": "999"});
    let error = world
        .call("vault_deposit", amount.clone())
        .await
        .unwrap_err();
    assert_says(&error, "where consent was for at least 2465.");
    assert_eq!(error.effect(), Effect::Done);
    world
        .refuses("vault_deposit", amount, "it brought 998.")
        .await;
}

async fn a_wiped_out_vault_has_lost_everything(node: Node) {
    let world = World::metavault(node).await;
    world.list_strategies(&[world.at.leverage_strategy]).await;
    let world = world.invested().await;
    world.run("get_vault_apy").await;
    world.set_price("1000000").await;
    for (session, baseline) in [
        (Caller::new(), "found"),
        (Caller::new().session("new"), "none"),
    ] {
        let apy = world
            .call_as(session, "get_vault_apy", json!({}))
            .await
            .unwrap();
        assert_eq!([&apy["apy"], &apy["growth"]], [-1.0, -1.0], "{apy}");
        assert_eq!(apy["baseline"], baseline);
    }
    world
        .refuses("vault_deposit", json!({"amount": "1"}), "lost 100%")
        .await;
}

async fn a_preview_rounds_the_ltv_up(node: Node) {
    let world = World::new(node).await;
    world.deposit("1000").await;
    let (caller, seen) = person(Decision::Approve);
    world
        .call_as(caller, "rebalance_vault", json!({}))
        .await
        .unwrap();
    assert_near(&world.run("check_liquidation_risk").await["ltv"], 0.54044);
    assert!(seen.lock().unwrap().contains("from 0% to 55%"));
}
