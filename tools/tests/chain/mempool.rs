//! Transactions that wait to be mined, which only anvil can show.

use std::time::Duration;

use serde_json::json;
use tools::sandbox::OWNER;

use crate::recovery::{deposit_five, unknown_hash};
use crate::world::*;

async fn without_mining() -> World {
    let mut world = World::new(Node::Anvil).await;
    world.approve_all().await;
    world.use_vault(
        world
            .vault()
            .wallet(wallet().receipt_timeout(Duration::from_millis(500))),
    );
    world.tap.rpc("evm_setAutomine", json!([false])).await;
    world
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs anvil: run .ci/suites/chain.sh"]
async fn a_slow_transaction_holds_other_writes_back_and_lands_once() {
    let world = without_mining().await;
    let hash = unknown_hash(&deposit_five(&world).await.unwrap_err());
    assert_eq!(unknown_hash(&deposit_five(&world).await.unwrap_err()), hash);
    world
        .refuses("vault_deposit", json!({"amount": "1"}), "must settle first")
        .await;
    world.wait(12).await;
    assert_eq!(deposit_five(&world).await.unwrap()["tx"], hash);
    assert_eq!(world.shares().await, "5");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs anvil: run .ci/suites/chain.sh"]
async fn an_outbid_transaction_is_replaced_under_its_own_nonce() {
    let world = without_mining().await;
    let nonce = world.nonce().await;
    let outbid = unknown_hash(&deposit_five(&world).await.unwrap_err());
    world
        .tap
        .rpc("anvil_setNextBlockBaseFeePerGas", json!(["0x174876e800"]))
        .await;
    world.wait(12).await;
    let replacement = unknown_hash(&deposit_five(&world).await.unwrap_err());
    assert_ne!(replacement, outbid);
    world.wait(12).await;
    assert_eq!(deposit_five(&world).await.unwrap()["tx"], replacement);
    assert_eq!(
        (world.nonce().await, world.shares().await),
        (nonce + 1, json!("5"))
    );
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs anvil: run .ci/suites/chain.sh"]
async fn a_pending_transaction_from_elsewhere_is_left_alone() {
    let world = without_mining().await;
    world
        .tap
        .rpc("eth_sendTransaction", json!([{"from": OWNER, "to": OWNER}]))
        .await;
    world
        .refuses(
            "vault_deposit",
            json!({"amount": "1"}),
            "pending transaction from elsewhere",
        )
        .await;
}
