//! A payment whose result reaches nobody is not made again by its retry.

use std::sync::Arc;

use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::sync::Notify;

use crate::program::{Home, settings_for};
use crate::tap::Mishap;
use crate::world::{Node, World, wei};

on_both_nodes!(five_hundred_deposits_that_drop_or_stall_each_pay_once);

const TOKEN: &str = "a-token-that-is-long-enough-0123456789";
/// A client's disconnect cancels the call in the second version, and not in the first.
const VERSIONS: [&str; 2] = ["2025-06-18", "2026-07-28"];

#[tokio::test(flavor = "multi_thread")]
async fn a_result_that_could_not_be_printed() {
    let (world, home) = (World::new(Node::Sandbox).await, Home::new());
    home.write(".env", settings_for(&world).await);
    let deposit = ["call", "vault_deposit", r#"{"amount": "5"}"#, "--yes"];
    let (_, unread) = std::io::pipe().unwrap();
    let status = home.command(&deposit).stdout(unread).status().await;
    assert_eq!(status.unwrap().code(), Some(1));
    home.says(&deposit, 1, "brought 5 shares").await;
    assert_eq!(world.shares().await, "5");
}

async fn request_deposit(address: &str, version: &str, id: u64, amount: &str) -> TcpStream {
    let mut params = json!({"name": "vault_deposit", "arguments": {"amount": amount}});
    if version == VERSIONS[1] {
        params["_meta"] = json!({
            "io.modelcontextprotocol/protocolVersion": version,
            "io.modelcontextprotocol/clientCapabilities": {},
        });
    }
    let body =
        json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params}).to_string();
    let request = format!(
        "POST /mcp HTTP/1.1\r\nHost: {address}\r\nAuthorization: Bearer {TOKEN}\r\nConnection: close\r\n\
         MCP-Protocol-Version: {version}\r\nMcp-Method: tools/call\r\nMcp-Name: vault_deposit\r\n\
         Content-Type: application/json\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    );
    let mut client = TcpStream::connect(address).await.unwrap();
    client.write_all(request.as_bytes()).await.unwrap();
    client
}

async fn five_hundred_deposits_that_drop_or_stall_each_pay_once(node: Node) {
    let (world, home) = (World::new(node).await, Home::new());
    home.write(".env", settings_for(&world).await);
    let mut server = home
        .command(&[
            "serve",
            "--approve",
            "vault_deposit",
            "--http",
            "127.0.0.1:0",
        ])
        .env("TOOL_RUNTIME_TOKENS", format!("default={TOKEN}"))
        .spawn()
        .unwrap();
    let mut notes = BufReader::new(server.stderr.take().unwrap()).lines();
    let serving = notes.next_line().await.unwrap().unwrap();
    let address = serving.split('/').nth(2).expect(&serving);
    tokio::spawn(async move { while let Ok(Some(_)) = notes.next_line().await {} });

    let mut random = fastrand::Rng::with_seed(12);
    let (mut expected, mut refused) = (alloy_primitives::U256::ZERO, 0);
    for number in 1..=500 {
        let (amount, version) = (format!("{number}e-3"), VERSIONS[random.usize(..2)]);
        // The client gives up at one of the deposit's seven round trips, or as the reply comes.
        let (moment, gives_up, mut trips) = (random.usize(..9), Arc::new(Notify::new()), 0..);
        let signal = gives_up.clone();
        world.tap.spoil(move |_| {
            if trips.next() == Some(moment) {
                signal.notify_one();
            }
            Mishap::None
        });
        let client = request_deposit(address, version, 2 * number, &amount).await;
        tokio::select! {
            () = gives_up.notified() => {}
            _ = client.readable() => {}
        }
        let _stalled = random.bool().then_some(client);

        let mut reply = String::new();
        let mut retry = request_deposit(address, version, 2 * number + 1, &amount).await;
        retry.read_to_string(&mut reply).await.unwrap();
        let was_refused = reply.contains("repeatOf");
        assert!(was_refused || reply.contains("gasUsed"), "{reply}");
        refused += usize::from(was_refused);
        expected += wei(&amount);
        world.tap.mend();
        let shares = world.run("get_user_balances").await["raw"]["shares"].take();
        assert_eq!(
            shares,
            expected.to_string(),
            "deposit {number}, at {moment}"
        );
        world.tap.take_trips();
    }
    assert!(
        refused > 0 && refused < 500,
        "both endings occur: {refused}"
    );
}
