//! Signers other than a key in the settings, and accounts that sign elsewhere.

use alloy_primitives::U256;
use alloy_signer_local::PrivateKeySigner;
use serde_json::{Value, json};
use tool_runtime::Caller;
use tools::chain::Wallet;
use tools::sandbox::{CHAIN_ID, KEEPER, OWNER, OWNER_KEY};

use crate::program::{Home, settings_for};
use crate::world::*;

on_both_nodes!(
    any_of_alloys_signers_signs,
    unsigned_transactions_do_what_their_terms_say
);

async fn any_of_alloys_signers_signs(node: Node) {
    let mut world = World::new(node).await;
    let key: PrivateKeySigner = OWNER_KEY.parse().unwrap();
    for wallet in [
        Wallet::from_signer(key.clone(), CHAIN_ID),
        Wallet::from_hash_signer(key.clone(), CHAIN_ID),
    ] {
        world.use_chain(world.chain.clone().wallet(wallet));
        world.deposit("1").await;
    }
    assert_eq!(world.shares().await, "2");

    let impostor = PrivateKeySigner::new_with_credential(key.into_credential(), KEEPER, None);
    world.use_chain(
        world
            .chain
            .clone()
            .wallet(Wallet::from_signer(impostor, CHAIN_ID)),
    );
    world
        .refuses(
            "transfer",
            json!({"to": KEEPER, "amount": "1"}),
            "the signature is not that of",
        )
        .await;
}

async fn unsigned_transactions_do_what_their_terms_say(node: Node) {
    let mut world = World::new(node).await;
    let unsigned = world.chain.clone().wallet(Wallet::unsigned(OWNER));
    world.use_chain(unsigned.max_amount("50".parse().unwrap()));
    world
        .refuses("vault_deposit", json!({"amount": "51"}), "MAX_AMOUNT")
        .await;
    for (tool, arguments, terms, count) in [
        (
            "vault_deposit",
            json!({"amount": "25"}),
            "for about 25 shares",
            2,
        ),
        (
            "transfer",
            json!({"to": KEEPER, "amount": "2"}),
            "Send 2 native coin",
            1,
        ),
    ] {
        let result = world.call_as(Caller::new(), tool, arguments).await.unwrap();
        assert_eq!(
            (&result["sent"], &result["tx"], world.tap.take_sends()),
            (&json!(false), &Value::Null, 0)
        );
        assert!(
            result["unsigned"]["terms"]
                .as_str()
                .unwrap()
                .contains(terms),
            "{result}"
        );
        let transactions = result["unsigned"]["transactions"].as_array().unwrap();
        assert_eq!(transactions.len(), count);
        for it in transactions {
            let value: U256 = it["value"].as_str().unwrap().parse().unwrap();
            world
                .tap
                .transact(
                    json!({"from": OWNER, "to": it["to"], "data": it["data"], "value": value}),
                )
                .await;
        }
    }
    assert_eq!(world.shares().await, "25");
    assert_eq!(
        world.ok("get_balance", json!({"account": KEEPER})).await["human"]["balance"],
        "10002"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn signer_address_alone_sends_nothing_and_with_a_key_must_match_it() {
    let (world, home) = (World::new(Node::Sandbox).await, Home::new());
    let settings = settings_for(&world).await;
    home.write(
        ".env",
        settings.replace(OWNER_KEY, &format!("\nSIGNER_ADDRESS={OWNER}")),
    );
    home.says(
        &["call", "vault_deposit", r#"{"amount": "1"}"#],
        0,
        "Nothing was sent",
    )
    .await;
    home.write(".env", format!("{settings}SIGNER_ADDRESS={KEEPER}"));
    home.says(&["list"], 2, "not the key's address").await;
}

/// The scrypt test vector of the Web3 Secret Storage standard, whose `n` is too large for RFC 7914.
#[test]
fn the_keystore_standards_own_example_opens() {
    let path = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/chain/keystores/standard-scrypt.json"
    );
    let wallet = Wallet::from_keystore(path.as_ref(), "testpassword", 1).unwrap();
    assert_eq!(
        wallet.address().to_string().to_lowercase(),
        "0x008aeeda4d805471df9b2a5b0f38a0c3bcba786b"
    );
}
