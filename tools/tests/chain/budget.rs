//! `DAILY_BUDGET`, over tools, users, processes and failures.

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tool_runtime::{Effect, ErrorKind};
use tools::sandbox::{KEEPER, OWNER};

use crate::program::{Home, settings_for};
use crate::tap::{Mishap, SEND, refusal};
use crate::world::*;

on_both_nodes!(
    a_budget_covers_every_tool_for_a_day,
    an_unknown_outcome_counts_and_a_revert_does_not,
    fifty_payments_from_two_processes_never_pass_it
);

fn limit(world: &mut World, budget: &str) {
    let settings = json!({"DAILY_BUDGET": budget, "VAULT_ADDRESS": world.at.vault});
    let setting = |name: &str| settings[name].as_str().map(String::from);
    world.use_chain(world.chain.clone().limited_by(wallet(), setting).unwrap());
}

async fn a_budget_covers_every_tool_for_a_day(node: Node) {
    let mut world = World::new(node).await;
    limit(&mut world, "100, native:1");
    let pay = |amount, token: Option<_>| json!({"to": KEEPER, "amount": amount, "token": token});
    let link = Some(world.at.asset);
    let (to, value) = (OWNER, wei("1"));
    world
        .send(KEEPER, world.at.weth, mintCall { to, value })
        .await;
    world.deposit("60").await;
    world.wait(DAY / 2).await;
    let other = approving().user("other");
    world
        .call_as(other, "transfer", pay("30", link))
        .await
        .unwrap();
    world.ok("vault_withdraw", json!({"shares": "60"})).await;
    let error = world
        .refuses(
            "vault_deposit",
            json!({"amount": "11"}),
            "over the 10 LINK left",
        )
        .await;
    assert_eq!(error.kind(), ErrorKind::Denied);
    world
        .refuses(
            "transfer",
            pay("1", Some(world.at.weth)),
            "does not name WETH",
        )
        .await;
    world.ok("transfer", pay("1", None)).await;
    world
        .refuses("transfer", pay("0.1", None), "DAILY_BUDGET")
        .await;

    world.wait(DAY / 2 + 600).await;
    world
        .refuses("transfer", pay("71", link), "over the 70 LINK left")
        .await;
    world.deposit("70").await;
}

async fn an_unknown_outcome_counts_and_a_revert_does_not(node: Node) {
    let mut world = World::faulty(node).await;
    limit(&mut world, "10");
    world.approve_all().await;
    let deposit = |amount| world.call("vault_deposit", json!({"amount": amount}));

    world
        .tap
        .spoil(|_| Mishap::Answer(SEND, refusal(-32000, "txpool is full")));
    assert_eq!(deposit("9").await.unwrap_err().effect(), Effect::Nothing);
    // The first attempt never arrives, and the reply to the second is lost.
    for delivered in [false, true] {
        world.tap.cut_at_send(delivered);
        assert_eq!(deposit("6").await.unwrap_err().effect(), Effect::Unknown);
        world.tap.mend();
        assert_says(&deposit("5").await.unwrap_err(), "over the 4 LINK left");
    }
    assert!(deposit("6").await.unwrap()["recovered"].is_string());

    let mut closing = Some(world.fault(Fault::Closed));
    world.tap.spoil(move |methods| {
        closing
            .take_if(|_| methods.contains(&SEND))
            .map_or(Mishap::None, Mishap::After)
    });
    assert_says(&deposit("4").await.unwrap_err(), "reverted");
    world
        .ok(
            "transfer",
            json!({"to": KEEPER, "amount": "4", "token": world.at.asset}),
        )
        .await;
}

async fn fifty_payments_from_two_processes_never_pass_it(node: Node) {
    let (world, home) = (World::new(node).await, Home::new());
    let asset = world.at.asset;
    let limits = format!("DAILY_BUDGET={asset}:100\nALLOWED_RECIPIENTS={KEEPER}\n");
    home.write(".env", settings_for(&world).await + &limits);
    let pay_through_a_server = async |first: u32| {
        let mut command = home.command(&["serve", "--approve", "transfer"]);
        let mut server = command.stdin(std::process::Stdio::piped()).spawn().unwrap();
        let client = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
        let mut messages = vec![
            json!({"jsonrpc": "2.0", "id": "start", "method": "initialize", "params": client}),
            json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        ];
        messages.extend((first..first + 25).map(|id| {
            let arguments = json!({"to": KEEPER, "amount": format!("7.{id:03}"), "token": asset});
            json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": "transfer", "arguments": arguments}})
        }));
        let mut input = server.stdin.take().unwrap();
        for message in messages {
            input
                .write_all(format!("{message}\n").as_bytes())
                .await
                .unwrap();
        }
        let (mut lines, mut paid) = (BufReader::new(server.stdout.take().unwrap()).lines(), 0);
        for _ in 0..26 {
            let line = lines.next_line().await.unwrap().unwrap();
            let reply: Value = serde_json::from_str(&line).unwrap();
            match reply["result"]["structuredContent"]["sent"] == true {
                true => paid += 1,
                false => assert!(
                    reply["id"] == "start" || line.contains("DAILY_BUDGET"),
                    "{line}"
                ),
            }
        }
        paid
    };
    let nonce = world.nonce().await;
    let (first, second) = tokio::join!(pay_through_a_server(0), pay_through_a_server(25));
    assert_eq!((first + second, world.nonce().await - nonce), (14, 14));
}

#[tokio::test]
async fn a_budget_holds_or_stops_the_program() {
    let home = Home::new();
    let deposit = [
        "--sandbox",
        "call",
        "vault_deposit",
        r#"{"amount": "6"}"#,
        "--yes",
    ];
    for (line, code, words) in [
        ("DAILY_BUDGET=5", 1, "budget of 5 LINK"),
        ("DAILY_BUDGET=native:5", 1, "does not name LINK"),
        ("DAILY_BUDGET=1,500", 2, "without separators"),
        ("DAILY_BUDGET=native:1,native:2", 2, "twice"),
        ("DAILY_BUDGET=LINK:5", 2, "DAILY_BUDGET: an address is"),
        ("DAILY_BUDGET=5\nDAILY_BUDGET=", 2, "second time"),
        ("DAYLY_BUDGET=5", 2, "misspelling of DAILY_BUDGET"),
        ("DAILY_LIMIT=5", 2, "misspelling of DAILY_BUDGET"),
        (
            "ALLOWED_RECIPIENT=x",
            2,
            "misspelling of ALLOWED_RECIPIENTS",
        ),
    ] {
        home.write(".env", line);
        home.says(&deposit, code, words).await;
    }
}
