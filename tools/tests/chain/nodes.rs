//! The habits of real nodes, and the order in which writes get their turn.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use alloy_consensus::TxEip1559;
use alloy_consensus::transaction::RlpEcdsaDecodableTx;
use alloy_primitives::{Bytes, U256};
use alloy_sol_types::SolValue;
use axum::http::StatusCode;
use serde_json::{Value, json};
use tool_runtime::{Call, ConsentRequest, Decision};
use tools::chain::Chain;

use crate::program::{Home, settings_for};
use crate::recovery::last_send;
use crate::tap::{Mishap, SEND, refusal, serve};
use crate::world::*;

/// Puts a gateway before the node. `admit` gives how many of a batch's requests it passes on, and
/// `refuse` its reply to the others.
async fn behind_gateway(
    admit: impl FnMut(usize) -> usize + Send + 'static,
    refuse: fn(&[Value]) -> (StatusCode, Value),
) -> World {
    let mut world = World::new(Node::Sandbox).await.invested().await;
    let (tap, admit) = (world.tap.clone(), Arc::new(Mutex::new(admit)));
    let gateway = move |body: String| {
        let (tap, admit) = (tap.clone(), admit.clone());
        async move {
            let requests = match serde_json::from_str(&body).unwrap() {
                Value::Array(batch) => batch,
                single => vec![single],
            };
            let (admitted, refused) = requests.split_at(admit.lock().unwrap()(requests.len()));
            let (status, mut reply) = match refused {
                [] => (StatusCode::OK, json!([])),
                _ => refuse(refused),
            };
            for request in admitted {
                reply.as_array_mut().unwrap().push(tap.relay(request).await);
            }
            (status, reply.to_string())
        }
    };
    let address = serve(axum::Router::new().fallback(gateway)).await;
    world.use_chain(
        Chain::http(&format!("http://{address}"))
            .unwrap()
            .wallet(wallet()),
    );
    world
}

async fn still_works(world: World) {
    assert_eq!(world.run("check_liquidation_risk").await["level"], "safe");
    let nonce = world.nonce().await;
    assert!(world.ok("vault_withdraw", json!({"shares": "1"})).await["tx"].is_string());
    assert_eq!(world.nonce().await, nonce + 1);
}

fn error(id: &Value, code: i64, message: &str) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}})
}

#[tokio::test(flavor = "multi_thread")]
async fn batches_are_split_however_the_node_refuses_them() {
    type Refusal = fn(&[Value]) -> (StatusCode, Value);
    let refusals: [Refusal; 4] = [
        |batch| {
            (
                StatusCode::OK,
                json!([error(&batch[0]["id"], -32600, "batch too large")]),
            )
        },
        |_| {
            (
                StatusCode::OK,
                error(&Value::Null, -32600, "invalid request"),
            )
        },
        |batch| {
            (
                StatusCode::INTERNAL_SERVER_ERROR,
                batch
                    .iter()
                    .map(|it| {
                        error(
                            &it["id"],
                            31,
                            "Batch of more than 3 requests are not allowed",
                        )
                    })
                    .collect(),
            )
        },
        |_| (StatusCode::PAYLOAD_TOO_LARGE, json!("too large")),
    ];
    for refuse in refusals {
        still_works(behind_gateway(|count| if count > 3 { 0 } else { count }, refuse).await).await;
    }
}

/// Admits 15 requests in each second: as many of a batch as fit, or all of it or none.
fn fifteen_a_second(in_part: bool) -> impl FnMut(usize) -> usize {
    let (mut since, mut left) = (Instant::now(), 15);
    move |count| {
        if since.elapsed() >= Duration::from_secs(1) {
            (since, left) = (Instant::now(), 15);
        }
        let admitted = if in_part || count <= left {
            count.min(left)
        } else {
            0
        };
        left -= admitted;
        admitted
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_rate_limit_is_waited_out() {
    let whole = behind_gateway(fifteen_a_second(false), |_| {
        (StatusCode::TOO_MANY_REQUESTS, json!("slow down"))
    });
    still_works(whole.await).await;
    let each = behind_gateway(fifteen_a_second(true), |rest| {
        (
            StatusCode::OK,
            rest.iter()
                .map(|it| error(&it["id"], -32007, "15/second request limit reached"))
                .collect(),
        )
    });
    still_works(each.await).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_receipt_is_awaited_while_geth_builds_its_index() {
    let world = World::new(Node::Sandbox).await;
    world.approve_all().await;
    let mut lookups = 0..;
    world.tap.spoil(move |methods| {
        match methods[0] == "eth_getTransactionReceipt" && lookups.next() < Some(9) {
            true => Mishap::Answer(
                "eth_getTransactionReceipt",
                refusal(-32000, "transaction indexing is in progress"),
            ),
            false => Mishap::None,
        }
    });
    assert_eq!(world.deposit("5").await["human"]["shares"], "5");
}

#[tokio::test(flavor = "multi_thread")]
async fn the_gas_limit_covers_arbitrums_l1_gas() {
    let mut limits = Vec::new();
    for l1_gas in [0, 400_000] {
        let world = World::new(Node::Sandbox).await;
        let estimate = json!(Bytes::from([l1_gas, 1, 1].map(U256::from).abi_encode()));
        let node_interface = "0x00000000000000000000000000000000000000c8";
        world
            .tap
            .spoil(move |_| Mishap::Answer(node_interface, Ok(estimate.clone())));
        world.deposit("5").await;
        let [raw]: [Bytes; 1] = serde_json::from_value(last_send(&world)).unwrap();
        limits.push(
            TxEip1559::eip2718_decode(&mut &raw[..])
                .unwrap()
                .tx()
                .gas_limit,
        );
    }
    assert_eq!(limits[1] - limits[0], 600_000);
}

#[tokio::test(flavor = "multi_thread")]
async fn list_says_when_the_node_cannot_simulate() {
    let (world, home) = (World::new(Node::Sandbox).await, Home::new());
    home.write(".env", settings_for(&world).await);
    assert!(
        !home
            .says(&["list"], 0, "vault_deposit")
            .await
            .contains("eth_simulateV1")
    );
    for (code, message) in [
        (-32601, "no"),
        (-32600, "Unsupported method: eth_simulateV1"),
    ] {
        world
            .tap
            .spoil(move |_| Mishap::Answer("eth_simulateV1", refusal(code, message)));
        home.says(&["list"], 0, "lacks eth_simulateV1").await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_deleverage_goes_ahead_of_waiting_payments() {
    let world = World::new(Node::Sandbox).await.invested().await;
    world.approve_all().await;
    world.set_price("150").await;
    // The first deposit's transaction is held back until all nine writes have consent.
    let (asked, mut consents) = tokio::sync::mpsc::unbounded_channel();
    let barrier = Arc::new(std::sync::Barrier::new(8));
    let release = Arc::new(tokio::sync::Notify::new());
    let mut gate = Some(release.clone());
    world.tap.spoil(move |methods| {
        gate.take_if(|_| methods.contains(&SEND))
            .map_or(Mishap::None, Mishap::Until)
    });
    let start = |tool: &'static str, arguments: Value, barrier: Option<Arc<std::sync::Barrier>>| {
        let asked = asked.clone();
        let caller = approving().approver(move |_: &ConsentRequest| {
            tokio::task::block_in_place(|| barrier.as_ref().map(|barrier| barrier.wait()));
            asked.send(()).unwrap();
            Decision::Approve
        });
        let (registry, call) = (
            world.registry.clone(),
            Call::new(tool, arguments).caller(caller),
        );
        tokio::spawn(async move {
            registry.run(call).await.unwrap().parse::<Value>().unwrap()["chain"]["block"].as_u64()
        })
    };
    let deposit = |amount: u32| {
        start(
            "vault_deposit",
            json!({"amount": amount.to_string()}),
            Some(barrier.clone()),
        )
    };
    let deposits: Vec<_> = (1..=8).map(deposit).collect();
    world.tap.hung.notified().await;
    let deleverage = start("auto_deleverage", json!({"maxLoops": 1}), None);
    for _ in 0..9 {
        consents.recv().await;
    }
    release.notify_one();
    let (block, mut earlier) = (deleverage.await.unwrap(), 0);
    for deposit in deposits {
        earlier += u32::from(deposit.await.unwrap() < block);
    }
    // One had the account, and the next may have been at its door.
    assert!(earlier <= 2, "{earlier} deposits went first");
}
