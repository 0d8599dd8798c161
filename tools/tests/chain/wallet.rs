//! Balances, transfers and oracle prices.

use alloy_primitives::{Address, I256};
use alloy_sol_types::sol;
use serde_json::json;
use tool_runtime::ErrorKind;
use tools::sandbox::{KEEPER, OWNER};

use crate::program::Home;
use crate::world::*;

on_both_nodes!(
    only_allowed_recipients_are_paid_and_only_once,
    only_a_fresh_positive_price_is_given
);

sol! {
    function setAnswer(int256 answer);
}

async fn only_allowed_recipients_are_paid_and_only_once(node: Node) {
    let mut world = World::new(node).await;
    world.use_chain(world.signing());
    let tether = world
        .create(&code(include_str!("outside/Tether.hex")), &[])
        .await;
    let value = wei("0.000000000005");
    world
        .send(OWNER, tether, mintCall { to: OWNER, value })
        .await;
    for (token, held) in [
        (None, "10003.5"),
        (Some(world.at.asset), "3.5"),
        (Some(tether), "3.5"),
    ] {
        let pay = |to: Address, amount| json!({"to": to, "amount": amount, "token": token});
        let paid = world.ok("transfer", pay(KEEPER, "1.5")).await;
        assert_eq!(
            (&paid["sent"], &paid["human"]["amount"]),
            (&json!(true), &json!("1.5"))
        );
        world
            .refuses(
                "transfer",
                pay(KEEPER, "1.50"),
                paid["tx"].as_str().unwrap(),
            )
            .await;
        world.ok("transfer", pay(KEEPER, "2")).await;
        let stranger = world.refuses("transfer", pay(world.at.vault, "1"), "ALLOWED_RECIPIENTS");
        assert_eq!(stranger.await.kind(), ErrorKind::Denied);
        world
            .refuses(
                "transfer",
                pay(KEEPER, "99999"),
                "the signing account holds",
            )
            .await;
        let balance = world
            .ok("get_balance", json!({"token": token, "account": KEEPER}))
            .await;
        assert_eq!(balance["human"]["balance"], held);
    }
    let own = world.ok("get_balance", json!({"token": tether})).await;
    assert_eq!(
        (&own["raw"]["balance"], &own["symbol"]),
        (&json!("1500000"), &json!("USDT"))
    );
}

#[tokio::test]
async fn transfer_is_off_until_there_are_recipients() {
    let home = Home::new();
    let arguments = json!({"to": KEEPER, "amount": "1"}).to_string();
    let transfer = ["--sandbox", "call", "transfer", &arguments, "--yes"];
    home.says(&transfer, 1, "set ALLOWED_RECIPIENTS").await;
    home.write(".env", "ALLOWED_RECIPIENTS=*");
    home.says(&transfer, 2, "ALLOWED_RECIPIENTS: an address is")
        .await;
    home.write(".env", format!("ALLOWED_RECIPIENTS={OWNER}, {KEEPER}"));
    assert_eq!(home.json(&transfer).await["human"]["amount"], "1");
}

async fn only_a_fresh_positive_price_is_given(node: Node) {
    let mut world = World::new(node).await;
    world.use_chain(world.chain.clone());
    let feed = world
        .create(&code(include_str!("outside/Feed.hex")), &[])
        .await;
    let set = |answer: i64| {
        world.send(
            OWNER,
            feed,
            setAnswerCall {
                answer: I256::unchecked_from(answer),
            },
        )
    };
    for answer in [0, -5] {
        set(answer).await;
        world
            .refuses(
                "get_oracle_price",
                json!({"feed": feed}),
                "must be positive",
            )
            .await;
    }
    set(200_012_345_678).await;
    world.wait(3600).await;
    let quote = world.ok("get_oracle_price", json!({"feed": feed})).await;
    assert_eq!(
        [
            &quote["human"]["price"],
            &quote["ageSeconds"],
            &quote["description"]
        ],
        [&json!("2000.12345678"), &json!(3600), &json!("ETH / USD")]
    );
    world.wait(DAY).await;
    world
        .refuses("get_oracle_price", json!({"feed": feed}), "is stale")
        .await;
}
