//! OpenZeppelin's ERC-4626, over a six-decimal asset with USDT's habits.

use alloy_primitives::{Address, U256};
use alloy_sol_types::{SolValue, sol};
use serde_json::json;
use tool_runtime::ErrorKind;
use tools::sandbox::OWNER;
use tools::vault::{Contracts, Vault};

use crate::world::*;

on_both_nodes!(
    a_standard_vault_is_read_and_used,
    its_limits_and_a_donation_are_heeded,
    an_allowance_is_reset_for_a_token_that_needs_it
);

sol! {
    function setLimit(uint256 limit);
}

fn usdt(whole: u64) -> U256 {
    U256::from(whole * 1_000_000)
}

/// Also gives the asset and the vault.
async fn standard(node: Node) -> (World, Address, Address) {
    let mut world = World::new(node).await;
    let asset = world
        .create(&code(include_str!("outside/Tether.hex")), &[])
        .await;
    let vault = code(include_str!("outside/StandardVault.hex"));
    let vault = world.create(&vault, &asset.abi_encode()).await;
    world
        .send(
            OWNER,
            asset,
            mintCall {
                to: OWNER,
                value: usdt(1000),
            },
        )
        .await;
    let contracts = Contracts {
        vault: Some(vault),
        ..Contracts::default()
    };
    world.use_vault(Vault::new(world.signing(), contracts));
    (world, asset, vault)
}

async fn a_standard_vault_is_read_and_used(node: Node) {
    let (world, asset, vault) = standard(node).await;
    let deposit = world.deposit("100").await;
    assert_eq!(
        deposit["raw"],
        json!({"amount": "100000000", "shares": "100000000000"})
    );
    assert_eq!(deposit["human"]["shares"], "100");
    world
        .refuses("vault_deposit", json!({"amount": "0.0000001"}), "/amount")
        .await;
    assert_eq!(world.run("get_vault_apy").await["baseline"], "set");

    world
        .send(
            OWNER,
            asset,
            mintCall {
                to: vault,
                value: usdt(5),
            },
        )
        .await;
    world.wait(365 * DAY).await;
    world.tap.take_trips();
    assert_near(&world.run("get_vault_apy").await["apy"], 0.05);
    let state = world.run("get_vault_state").await;
    assert_eq!(
        state["human"],
        json!({"totalAssets": "105", "totalSupply": "100", "totalManaged": "105"})
    );
    let balances = world.run("get_user_balances").await;
    assert_eq!(
        balances["human"],
        json!({"shares": "100", "withdrawable": "104.999999", "wallet": "900"})
    );
    assert_eq!(world.tap.take_trips().len(), 3 * 2);

    world.tap.mine_instantly();
    let withdrawal = world.ok("vault_withdraw", json!({"shares": "100"})).await;
    assert_eq!(withdrawal["human"]["amount"], "104.999999");
    assert_eq!(world.tap.take_trips().len(), 4);

    for tool in [
        "get_strategy_states",
        "harvest_strategy",
        "check_liquidation_risk",
        "rebalance_vault",
        "auto_deleverage",
    ] {
        world
            .refuses(tool, json!({}), "standard ERC-4626 vault")
            .await;
    }
}

async fn its_limits_and_a_donation_are_heeded(node: Node) {
    let (world, asset, vault) = standard(node).await;
    world
        .send(
            OWNER,
            asset,
            mintCall {
                to: vault,
                value: usdt(600),
            },
        )
        .await;
    let error = world
        .call("vault_deposit", json!({"amount": "1"}))
        .await
        .unwrap_err();
    assert_eq!(
        error.kind(),
        ErrorKind::Denied,
        "a person must see the loss: {error}"
    );

    world.deposit("600").await;
    // At the rate of its virtual shares, which is no harm to anyone.
    world.deposit("300").await;
    world
        .send(
            OWNER,
            vault,
            setLimitCall {
                limit: U256::from(100),
            },
        )
        .await;
    world
        .refuses(
            "vault_deposit",
            json!({"amount": "2"}),
            "is now 0.0001 USDT",
        )
        .await;
    world
        .refuses(
            "vault_withdraw",
            json!({"shares": "0.0000002"}),
            "is now 0.0000001 shares",
        )
        .await;
    let warning = world.run("get_user_balances").await["warning"].take();
    assert!(
        warning
            .as_str()
            .unwrap()
            .contains("at most 0.0000001 shares")
    );
}

async fn an_allowance_is_reset_for_a_token_that_needs_it(node: Node) {
    let (world, asset, spender) = standard(node).await;
    for (held, amount, transactions) in [(1, "2", 3), (9, "3", 1)] {
        world
            .send(
                OWNER,
                asset,
                approveCall {
                    spender,
                    value: usdt(held),
                },
            )
            .await;
        let nonce = world.nonce().await;
        world.deposit(amount).await;
        assert_eq!(world.nonce().await, nonce + transactions);
    }
    assert_eq!(world.shares().await, "5");
}
