//! Consent, the operator's caps, and settings that do not fit the chain.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tool_runtime::{Approver, Caller, ConsentRequest, Decision, ErrorKind};
use tools::chain::Wallet;
use tools::sandbox::{CHAIN_ID, KEEPER, OWNER_KEY};
use tools::vault::{Contracts, Vault};

use crate::tap::{Mishap, Tap, refusal};
use crate::world::*;

on_both_nodes!(
    nothing_is_sent_without_consent_or_past_a_cap,
    terms_that_worsen_during_consent_are_not_signed,
    a_wrong_setup_is_named
);

async fn nothing_is_sent_without_consent_or_past_a_cap(node: Node) {
    let mut world = World::new(node).await.invested().await;
    let previews = Arc::new(Mutex::new(Vec::new()));
    let seen = previews.clone();
    let declining = Caller::new().approver(move |request: &ConsentRequest| {
        seen.lock()
            .unwrap()
            .push(serde_json::from_str::<String>(request.preview().unwrap()).unwrap());
        Decision::Deny
    });
    world.tap.take_trips();
    for caller in [Caller::new(), declining.clone(), declining.clone()] {
        let error = world
            .call_as(caller, "vault_deposit", json!({"amount": "250"}))
            .await
            .unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Denied);
        world.wait(1).await;
    }
    assert_eq!(world.tap.take_sends(), 0);
    let payment = world.deposit("250").await;
    world
        .call_as(
            declining,
            "vault_deposit",
            json!({"amount": "250", "repeatOf": payment["tx"]}),
        )
        .await
        .unwrap_err();
    let [first, second, repeat]: [String; 3] = previews.lock().unwrap().clone().try_into().unwrap();
    assert!(
        first.contains("for about 250 shares") && !first.contains("same payment"),
        "{first}"
    );
    assert_eq!(
        first.lines().next(),
        second.lines().next(),
        "interest must not change the terms shown"
    );
    assert!(repeat.contains(payment["tx"].as_str().unwrap()), "{repeat}");

    world.use_vault(
        world
            .vault()
            .wallet(wallet())
            .max_amount("50".parse().unwrap()),
    );
    let error = world
        .refuses(
            "vault_deposit",
            json!({"amount": "50.000000000000000001"}),
            "cap of 50 LINK",
        )
        .await;
    assert_eq!(error.kind(), ErrorKind::Denied);
    world
        .refuses("vault_withdraw", json!({"shares": "51"}), "cap of 50 LINK")
        .await;
    world.deposit("50").await;
    world.use_vault(
        world
            .vault()
            .wallet(wallet().max_fee("0.00001".parse().unwrap()).unwrap()),
    );
    world
        .refuses("vault_deposit", json!({"amount": "1"}), "MAX_FEE")
        .await;
}

async fn terms_that_worsen_during_consent_are_not_signed(node: Node) {
    struct SlowToDecide(Tap, Value);
    impl Approver for SlowToDecide {
        async fn approve(&self, _: &ConsentRequest) -> Decision {
            self.0.transact(self.1.clone()).await;
            Decision::Approve
        }
    }

    let world = World::new(node).await.invested().await;
    let shock = world.price("110");
    world.tap.take_trips();
    let caller = Caller::new().approver(SlowToDecide(world.tap.clone(), shock));
    let error = world
        .call_as(caller, "vault_withdraw", json!({"shares": "100"}))
        .await
        .unwrap_err();
    assert_says(&error, "terms have worsened");
    assert_eq!(world.tap.take_sends(), 0);
}

async fn a_wrong_setup_is_named(node: Node) {
    let mut world = World::new(node).await;
    world
        .tap
        .spoil(|_| Mishap::Answer("eth_simulateV1", refusal(-32601, "no such method")));
    world
        .refuses(
            "vault_deposit",
            json!({"amount": "1"}),
            "lacks eth_simulateV1",
        )
        .await;
    world.tap.mend();

    world.use_vault(
        world
            .vault()
            .wallet(Wallet::from_key(OWNER_KEY, 1).unwrap()),
    );
    world
        .refuses(
            "vault_deposit",
            json!({"amount": "1"}),
            "on chain 1337, but chain 1 is expected",
        )
        .await;

    let stranger = Wallet::from_key(&"11".repeat(32), CHAIN_ID).unwrap();
    world
        .send(
            KEEPER,
            world.at.asset,
            mintCall {
                to: stranger.address(),
                value: wei("5"),
            },
        )
        .await;
    world.use_vault(world.vault().wallet(stranger));
    world
        .refuses("rebalance_vault", json!({}), "is not the owner")
        .await;
    world
        .refuses(
            "vault_deposit",
            json!({"amount": "1"}),
            "the signing account holds 0",
        )
        .await;

    world.use_vault(world.vault());
    world
        .refuses("vault_deposit", json!({"amount": "1"}), "set PRIVATE_KEY")
        .await;
    assert_eq!(world.registry.list().len(), 6);
    for (contracts, words) in [
        (
            Contracts {
                vault: Some(KEEPER),
                ..world.at.contracts()
            },
            "is it the right contract",
        ),
        (
            Contracts {
                router: Some(KEEPER),
                ..world.at.contracts()
            },
            "ROUTER_ADDRESS is",
        ),
    ] {
        world.use_vault(Vault::new(world.chain.clone(), contracts));
        world.refuses("get_vault_state", json!({}), words).await;
    }
}
