//! Lost replies, refusals and interruptions: a payment lands once, and the next write still works.

use serde_json::{Value, json};
use tool_runtime::{Call, Cancellation, Effect, ErrorKind, ToolError};
use tools::sandbox::OWNER;

use crate::tap::{Mishap, SEND, refusal};
use crate::world::*;

on_both_nodes!(
    a_retry_follows_up_instead_of_paying_again,
    a_transaction_that_never_arrived_gives_up_its_nonce,
    any_one_lost_message_pays_once,
    an_unclaimed_payment_waits_for_its_own_retry,
    withdrawing_everything_is_recovered_too,
    an_interrupted_pause_is_not_toggled_back,
    a_cancelled_call_names_its_transaction,
    a_refused_send_leaves_no_gap,
    a_nonce_taken_from_outside_is_noticed,
    a_missing_receipt_is_not_taken_for_a_failure,
    a_lagging_node_does_not_pass_one_payment_off_as_two,
    an_old_deleverage_does_not_answer_a_new_call,
    a_keyed_call_is_followed_up_under_a_new_key,
);

pub async fn deposit_five(world: &World) -> Result<Value, ToolError> {
    world.call("vault_deposit", json!({"amount": "5"})).await
}

/// Makes the call while the node goes away at the send, and gives the hash that the error names.
async fn cut_off(world: &World, tool: &str, arguments: Value, delivered: bool) -> String {
    world.tap.cut_at_send(delivered);
    let error = world.call(tool, arguments).await.unwrap_err();
    world.tap.mend();
    unknown_hash(&error)
}

pub fn unknown_hash(error: &ToolError) -> String {
    assert_eq!(
        (error.kind(), error.effect()),
        (ErrorKind::OutcomeUnknown, Effect::Unknown),
        "{error}"
    );
    error
        .message()
        .split(' ')
        .find(|word| word.starts_with("0x") && word.len() == 66)
        .unwrap()
        .to_owned()
}

async fn a_retry_follows_up_instead_of_paying_again(node: Node) {
    let world = World::new(node).await;
    world.approve_all().await;
    let hash = cut_off(&world, "vault_deposit", json!({"amount": "5"}), true).await;
    // Another spelling, another session, and nobody to give consent again.
    let caller = tool_runtime::Caller::new().session("after a restart");
    let retry = world
        .call_as(caller, "vault_deposit", json!({"amount": "5.00"}))
        .await
        .unwrap();
    assert_eq!(
        (&retry["tx"], &retry["human"]["shares"]),
        (&json!(hash), &json!("5"))
    );
    assert!(retry["recovered"].is_string());
    assert_eq!(world.shares().await, "5");
    assert_says(&deposit_five(&world).await.unwrap_err(), &hash);
}

async fn a_transaction_that_never_arrived_gives_up_its_nonce(node: Node) {
    let world = World::new(node).await;
    world.approve_all().await;
    let nonce = world.nonce().await;
    cut_off(&world, "vault_deposit", json!({"amount": "5"}), false).await;
    world.deposit("1").await;
    assert_eq!(
        (world.nonce().await, world.shares().await),
        (nonce + 1, json!("1"))
    );

    // It arrives after all, at the last moment before the retry's own transaction.
    cut_off(&world, "vault_deposit", json!({"amount": "5"}), false).await;
    let mut late = Some(last_send(&world));
    world.tap.spoil(
        move |methods| match late.take_if(|_| methods.contains(&SEND)) {
            Some(params) => Mishap::AfterRaw(params),
            None => Mishap::Answer("eth_maxPriorityFeePerGas", Ok(json!("0x1234567"))),
        },
    );
    assert_says(
        &deposit_five(&world).await.unwrap_err(),
        "took this one's nonce",
    );
    assert!(deposit_five(&world).await.unwrap()["recovered"].is_string());
    assert_eq!(
        (world.nonce().await, world.shares().await),
        (nonce + 2, json!("6"))
    );
}

/// The parameters of the last attempt to send a transaction.
pub fn last_send(world: &World) -> Value {
    let trips = world.tap.take_trips();
    let send = trips
        .iter()
        .flat_map(|trip| trip.requests())
        .rfind(|request| request.method() == SEND)
        .unwrap();
    serde_json::from_str(send.params().unwrap().get()).unwrap()
}

async fn any_one_lost_message_pays_once(node: Node) {
    let world = World::new(node).await;
    let mut last = world.deposit("5").await;
    let mut expected = 5;
    // Two simulations, the approval and its receipt, a third simulation, the deposit and its receipt.
    for (step, delivered) in (0..7).flat_map(|step| [(step, false), (step, true)]) {
        let mut trips = 0..;
        world
            .tap
            .spoil(move |_| match (trips.next() == Some(step), delivered) {
                (false, _) => Mishap::None,
                (true, true) => Mishap::LoseReply,
                (true, false) => Mishap::LoseRequest,
            });
        let again = json!({"amount": "5", "repeatOf": last["tx"]});
        last = match world.call("vault_deposit", again.clone()).await {
            Ok(payment) => payment,
            Err(_) => world.ok("vault_deposit", again).await,
        };
        world.tap.mend();
        expected += 5;
        assert_eq!(world.shares().await, expected.to_string(), "step {step}");
    }
}

async fn an_unclaimed_payment_waits_for_its_own_retry(node: Node) {
    let world = World::new(node).await;
    world.approve_all().await;
    let hash = cut_off(&world, "vault_deposit", json!({"amount": "5"}), true).await;
    world.deposit("1").await;
    let other_user = world
        .call_as(
            approving().user("other"),
            "vault_deposit",
            json!({"amount": "5"}),
        )
        .await
        .unwrap();
    assert_ne!(other_user["tx"], hash);
    assert_eq!(deposit_five(&world).await.unwrap()["tx"], hash);
    assert_eq!(world.shares().await, "11");
}

async fn withdrawing_everything_is_recovered_too(node: Node) {
    let world = World::new(node).await;
    world.deposit("100").await;
    let hash = cut_off(&world, "vault_withdraw", json!({"shares": "100"}), true).await;
    let retry = world.ok("vault_withdraw", json!({"shares": "100"})).await;
    assert_eq!(
        (&retry["tx"], &retry["human"]["amount"]),
        (&json!(hash), &json!("99"))
    );
}

async fn an_interrupted_pause_is_not_toggled_back(node: Node) {
    const TOOL: &str = "set_leverage_strategy_paused";
    let world = World::new(node).await;
    let hash = cut_off(&world, TOOL, json!({"paused": true}), true).await;
    assert_eq!(world.ok(TOOL, json!({"paused": true})).await["tx"], hash);

    // Once something else has happened, a late retry acts on the present rather than reporting the past.
    let hash = cut_off(&world, TOOL, json!({"paused": false}), true).await;
    world.ok(TOOL, json!({"paused": true})).await;
    assert_ne!(world.ok(TOOL, json!({"paused": false})).await["tx"], hash);
    assert_eq!(
        world.run("get_leverage_strategy_state").await["paused"],
        false
    );
}

async fn a_cancelled_call_names_its_transaction(node: Node) {
    let world = World::new(node).await;
    world.approve_all().await;
    world.tap.spoil(|methods| {
        if methods.contains(&SEND) {
            Mishap::Hang { delivered: true }
        } else {
            Mishap::None
        }
    });
    let cancellation = Cancellation::new();
    let call = Call::new("vault_deposit", json!({"amount": "5"}))
        .caller(approving())
        .cancellation(cancellation.clone());
    let (result, ()) = tokio::join!(world.registry.run(call), async {
        world.tap.hung.notified().await;
        cancellation.cancel();
    });
    world.tap.mend();
    assert_eq!(
        deposit_five(&world).await.unwrap()["tx"],
        unknown_hash(&result.unwrap_err())
    );
    assert_eq!(world.shares().await, "5");
}

async fn a_refused_send_leaves_no_gap(node: Node) {
    let world = World::new(node).await;
    world.approve_all().await;
    let nonce = world.nonce().await;
    world
        .tap
        .spoil(|_| Mishap::Answer(SEND, refusal(-32000, "txpool is full")));
    let error = deposit_five(&world).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Failed);
    assert_says(&error, "txpool is full");
    world.tap.mend();
    world.deposit("1").await;
    assert_eq!(
        (world.nonce().await, world.shares().await),
        (nonce + 1, json!("1"))
    );

    // A gateway reports a failure, and delivers the transaction later all the same.
    world
        .tap
        .spoil(|_| Mishap::Answer(SEND, refusal(-32603, "internal error")));
    deposit_five(&world).await.unwrap_err();
    let hash = world.tap.rpc(SEND, last_send(&world)).await;
    world.tap.mend();
    assert_eq!(deposit_five(&world).await.unwrap()["tx"], hash);
    assert_eq!(world.shares().await, "6");
}

async fn a_nonce_taken_from_outside_is_noticed(node: Node) {
    let world = World::new(node).await;
    world.approve_all().await;
    let hash = cut_off(&world, "vault_deposit", json!({"amount": "5"}), false).await;
    world.wait(60).await;
    world.approve_all().await;
    world.wait(60).await;
    assert_ne!(deposit_five(&world).await.unwrap()["tx"], hash);
    assert_eq!(world.shares().await, "5");

    // The owner's own wallet "speeds it up": the same deposit under another hash.
    alloy_sol_types::sol! { function deposit(uint256 amount); }
    cut_off(&world, "vault_deposit", json!({"amount": "6"}), false).await;
    world
        .send(OWNER, world.at.vault, depositCall { amount: wei("6") })
        .await;
    assert!(world.deposit("6").await["recovered"].is_string());
    assert_eq!(world.shares().await, "11");
}

async fn a_missing_receipt_is_not_taken_for_a_failure(node: Node) {
    let mut world = World::new(node).await;
    world.approve_all().await;
    world.use_vault(
        world
            .vault()
            .wallet(wallet().receipt_timeout(std::time::Duration::from_millis(300))),
    );
    world
        .tap
        .spoil(|_| Mishap::Answer("eth_getTransactionReceipt", Ok(Value::Null)));
    let hash = unknown_hash(&deposit_five(&world).await.unwrap_err());
    assert_eq!(unknown_hash(&deposit_five(&world).await.unwrap_err()), hash);
    world.tap.mend();
    assert_eq!(deposit_five(&world).await.unwrap()["tx"], hash);
    assert_eq!(world.shares().await, "5");
}

async fn a_lagging_node_does_not_pass_one_payment_off_as_two(node: Node) {
    let world = World::new(node).await;
    world.approve_all().await;
    let spent = json!(format!("{:#x}", world.nonce().await));
    let first = deposit_five(&world).await.unwrap();
    let mut trips = 0..;
    world.tap.spoil(move |_| match trips.next() {
        Some(0 | 1) => Mishap::Answer("eth_getTransactionCount", Ok(spent.clone())),
        _ => Mishap::None,
    });
    let second = world
        .ok(
            "vault_deposit",
            json!({"amount": "5", "repeatOf": first["tx"]}),
        )
        .await;
    assert_eq!(world.shares().await, "10");
    assert_eq!(first.get("repeated"), None);
    let repeated = second["repeated"].as_str().unwrap();
    assert!(repeated.contains(first["tx"].as_str().unwrap()));
}

async fn an_old_deleverage_does_not_answer_a_new_call(node: Node) {
    let world = World::new(node).await.invested().await;
    let one_loop = json!({"maxLoops": 1});
    world.set_price("155").await;
    let hash = cut_off(&world, "auto_deleverage", one_loop.clone(), true).await;
    world.wait(DAY).await;
    let later = world.ok("auto_deleverage", one_loop).await;
    assert!(later["tx"] != hash && later.get("recovered").is_none());
}

async fn a_keyed_call_is_followed_up_under_a_new_key(node: Node) {
    let world = World::new(node).await;
    world.approve_all().await;
    let deposit = |key| {
        let call = Call::new("vault_deposit", json!({"amount": "5"}));
        world
            .registry
            .run(call.caller(approving()).idempotency_key(key))
    };
    world.tap.cut_at_send(true);
    let error = deposit("first").await.unwrap_err();
    world.tap.mend();
    assert_says(&error, "no idempotency key");
    let hash = unknown_hash(&deposit("first").await.unwrap_err());
    assert!(deposit("second").await.unwrap().json().contains(&hash));
    assert_eq!(world.shares().await, "5");
}
