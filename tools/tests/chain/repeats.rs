//! An identical payment is a retry, unless the call says that it is not.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use alloy_primitives::keccak256;
use alloy_sol_types::SolCall;
use serde_json::{Value, json};
use tokio::sync::Notify;
use tool_runtime::{
    Call, Caller, Cancellation, Effect, ErrorKind, Scope, Store, ToolContext, ToolError, discover,
    tool,
};
use tools::chain::{Chain, Write};
use tools::sandbox::{KEEPER, OWNER};
use tools::vault::Vault;

use crate::recovery::deposit_five;
use crate::tap::{Mishap, SEND};
use crate::world::*;

on_both_nodes!(
    an_identical_payment_sends_nothing_and_names_the_first,
    repeat_of_pays_once_more,
    a_new_key_pays_once_more,
    following_up_a_crash_after_the_receipt_pays_once,
    a_refusal_does_not_stick_to_its_key,
    stores_that_share_a_key_never_claim_one_transaction,
    records_in_the_older_format_hold_for_their_hour,
);

async fn keyed(world: &World, key: &str) -> Result<Value, ToolError> {
    let call = Call::new("vault_deposit", json!({"amount": "5"})).caller(approving());
    let output = world.registry.run(call.idempotency_key(key)).await?;
    Ok(output.parse().unwrap())
}

async fn an_identical_payment_sends_nothing_and_names_the_first(node: Node) {
    let world = World::new(node).await;
    let deposit = world.deposit("100").await;
    let withdrawal = world.ok("vault_withdraw", json!({"shares": "100"})).await;
    world.deposit("7").await;
    for (tool, arguments, first, outcome) in [
        (
            "vault_deposit",
            json!({"amount": "1e2"}),
            deposit,
            "brought 100 shares",
        ),
        (
            "vault_withdraw",
            json!({"shares": "100.0"}),
            withdrawal,
            "brought 99 LINK",
        ),
    ] {
        let words = format!("{} {outcome}", first["tx"].as_str().unwrap());
        let error = world.refuses(tool, arguments, &words).await;
        assert_eq!(error.kind(), ErrorKind::Conflict);
        assert_says(&error, "repeatOf");
    }
    let amount = json!({"amount": "100"});
    let elsewhere = approving().session("other");
    world
        .call_as(elsewhere, "vault_deposit", amount.clone())
        .await
        .unwrap_err();
    world
        .call_as(approving().user("other"), "vault_deposit", amount)
        .await
        .unwrap();
    assert_eq!(world.shares().await, "107");
}

async fn repeat_of_pays_once_more(node: Node) {
    let world = World::new(node).await;
    world.approve_all().await;
    let repeat_of = |payment: &Value| json!({"amount": "5", "repeatOf": payment["tx"]});
    let (first, unrelated) = (world.deposit("5").await, world.deposit("1").await);
    world
        .refuses(
            "vault_deposit",
            repeat_of(&unrelated),
            first["tx"].as_str().unwrap(),
        )
        .await;
    world
        .refuses(
            "vault_deposit",
            repeat_of(&json!({"tx": "yes"})),
            "/repeatOf",
        )
        .await;

    let second = world.ok("vault_deposit", repeat_of(&first)).await;
    assert!(
        second["repeated"]
            .as_str()
            .unwrap()
            .contains(first["tx"].as_str().unwrap())
    );
    world
        .refuses(
            "vault_deposit",
            repeat_of(&first),
            second["tx"].as_str().unwrap(),
        )
        .await;

    world.tap.cut_at_send(true);
    world
        .call("vault_deposit", repeat_of(&second))
        .await
        .unwrap_err();
    world.tap.mend();
    let third = world.ok("vault_deposit", repeat_of(&second)).await;
    assert!(third["recovered"].is_string());
    world
        .refuses(
            "vault_deposit",
            repeat_of(&second),
            third["tx"].as_str().unwrap(),
        )
        .await;
    assert_eq!(world.shares().await, "16");
}

async fn a_new_key_pays_once_more(node: Node) {
    let world = World::new(node).await;
    let first = keyed(&world, "first").await.unwrap();
    let second = keyed(&world, "second").await.unwrap();
    assert_ne!(first["tx"], second["tx"]);
    assert_eq!(keyed(&world, "second").await.unwrap(), second);
    assert_says(
        &deposit_five(&world).await.unwrap_err(),
        second["tx"].as_str().unwrap(),
    );
    assert_eq!(world.shares().await, "10");
}

struct Paid(Arc<Notify>);

/// Pays the keeper, and if it `stalls`, never returns.
#[tool]
async fn tip(
    stalls: bool,
    #[inject] chain: &Chain,
    #[inject] paid: &Paid,
    ctx: &ToolContext,
) -> Result<(), ToolError> {
    chain
        .writer(ctx)?
        .send(Write::coin("tip", KEEPER, wei("1")))
        .await?;
    if stalls {
        paid.0.notify_one();
        std::future::pending::<()>().await;
    }
    Ok(())
}

async fn following_up_a_crash_after_the_receipt_pays_once(node: Node) {
    let (world, paid) = (World::new(node).await, Arc::new(Notify::new()));
    let tools = discover!(self)
        .provide(world.signing())
        .provide(Paid(paid.clone()));
    let (registry, nonce) = (tools.build().unwrap(), world.nonce().await);
    let call = |stalls| Call::new("tip", json!({"stalls": stalls})).caller(approving());
    // A call that is never polled again leaves its key as a killed process does.
    let mut crashed = std::pin::pin!(registry.run(call(true).idempotency_key("first")));
    tokio::select! {
        () = paid.notified() => {}
        result = &mut crashed => panic!("{result:?}"),
    }
    for follow_up in [call(false), call(false).idempotency_key("second")] {
        let error = registry.run(follow_up).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Conflict);
        assert_says(&error, "succeeded");
    }
    assert_eq!(world.nonce().await, nonce + 1);
}

async fn a_refusal_does_not_stick_to_its_key(node: Node) {
    let mut world = World::new(node).await;
    world.approve_all().await;
    // The node goes away at each round trip before the send, starting with the very first.
    for paid in 0.. {
        world.use_vault(world.vault().wallet(wallet()));
        let mut trips = 0..;
        world.tap.spoil(move |methods| {
            match trips.next() == Some(paid) && !methods.contains(&SEND) {
                true => Mishap::LoseRequest,
                false => Mishap::None,
            }
        });
        let Err(error) = keyed(&world, "key").await else {
            assert!(paid > 2);
            assert_eq!(world.shares().await, (5 * paid + 5).to_string());
            break;
        };
        assert_eq!(error.effect(), Effect::Nothing, "{error}");
        keyed(&world, "key").await.unwrap();
    }

    world.tap.spoil(|_| Mishap::Hang { delivered: false });
    let cancellation = Cancellation::new();
    let call = Call::new("vault_deposit", json!({"amount": "5"})).caller(approving());
    let call = call
        .idempotency_key("cancelled")
        .cancellation(cancellation.clone());
    let (result, ()) = tokio::join!(world.registry.run(call), async {
        world.tap.hung.notified().await;
        cancellation.cancel();
    });
    assert_eq!(result.unwrap_err().effect(), Effect::Nothing);
    world.tap.mend();
    keyed(&world, "cancelled").await.unwrap();
}

async fn stores_that_share_a_key_never_claim_one_transaction(node: Node) {
    let world = World::new(node).await;
    world.approve_all().await;
    // Each store signs with the same nonce, and none of the three transactions arrives.
    let stores = [(); 3].map(|()| registry(world.vault().wallet(wallet())));
    let deposit = || Call::new("vault_deposit", json!({"amount": "5"})).caller(approving());
    for store in &stores {
        world.tap.cut_at_send(false);
        store.run(deposit()).await.unwrap_err();
    }
    world.tap.mend();
    world
        .tap
        .rpc(SEND, crate::recovery::last_send(&world))
        .await;
    let mut hashes = std::collections::HashSet::new();
    for store in stores.iter().rev() {
        let result: Value = store.run(deposit()).await.unwrap().parse().unwrap();
        assert!(hashes.insert(result["tx"].clone()), "{result}");
    }
    assert_eq!(world.shares().await, "15");

    // And all at once, with nothing lost.
    let deposit = || Call::new("vault_deposit", json!({"amount": "100"})).caller(approving());
    let [a, b, c] = stores.each_ref().map(|store| store.run(deposit()));
    let results: [_; 3] = tokio::join!(a, b, c).into();
    let successes = results.iter().flatten().count();
    assert!(successes > 0);
    assert_eq!(world.shares().await, (15 + 100 * successes).to_string());
}

/// The order of a call's fields in a stored hash depended on the features that the program was built with.
async fn records_in_the_older_format_hold_for_their_hour(node: Node) {
    for is_sorted in [true, false] {
        older_records_hold(node, is_sorted).await;
    }
}

async fn older_records_hold(node: Node, is_sorted: bool) {
    alloy_sol_types::sol! { function deposit(uint256 amount); }
    let (mut world, store) = (World::new(node).await, Store::memory());
    let chain = Chain::http(&format!("http://{}", world.tap.serve().await)).unwrap();
    let vault = Vault::new(chain, world.at.contracts()).wallet(wallet());
    world.registry = tools::vault::tools(vault)
        .store(store.clone())
        .build()
        .unwrap();

    let (caller, data) = (Caller::new(), depositCall { amount: wei("5") }.abi_encode());
    let mut call = json!({"to": world.at.vault, "data": alloy_primitives::Bytes::from(data)});
    if is_sorted {
        call.sort_all_objects();
    }
    let intent = keccak256(json!([caller.app_id(), caller.user_id(), "deposit", call]).to_string());
    let (ctx, hash) = (ToolContext::on_store(store, caller), keccak256("earlier"));
    let record = async |minutes_ago: u64| {
        let at = SystemTime::now() - Duration::from_secs(60 * minutes_ago);
        let entry = json!({"intent": intent, "hash": hash, "at": at});
        let key = format!("last-payment:1337:{OWNER}");
        ctx.journal(Scope::User).put(&key, &entry).await.unwrap();
    };
    record(59).await;
    world
        .refuses("vault_deposit", json!({"amount": "5"}), &hash.to_string())
        .await;
    record(61).await;
    let paid = world.deposit("5").await;

    record(61).await;
    let in_flight = json!([{
        "intent": intent, "is_payment": true, "action": "deposit", "call": call, "nonce": world.nonce().await - 1,
        "price": {"max_fee": 1, "tip": 1}, "hash": paid["tx"], "signed_at": 0, "signed_time": 0, "stage": "InFlight",
    }]);
    let (journal, key) = (ctx.journal(Scope::Store), format!("outbox:1337:{OWNER}"));
    journal.put(&key, &in_flight).await.unwrap();
    assert_eq!(world.deposit("5").await["tx"], paid["tx"]);
}
