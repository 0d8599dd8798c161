//! A payment whose result reaches nobody is reported to the retry, and not made again.

use std::process::Stdio;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::process::Child;

use crate::program::{Home, settings_for};
use crate::tap::{Mishap, SEND};
use crate::world::{Node, World};

const DEPOSIT: [&str; 4] = ["call", "vault_deposit", r#"{"amount": "5"}"#, "--yes"];
const SERVE: [&str; 3] = ["serve", "--approve", "vault_deposit"];
const REQUEST: &str = r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"vault_deposit","arguments":{"amount":"5"}}}"#;
const INITIALIZE: &str = r#"{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}"#;

async fn set_up() -> (World, Home) {
    let (world, home) = (World::new(Node::Sandbox).await, Home::new());
    world.approve_all().await;
    home.write(".env", settings_for(&world).await);
    (world, home)
}

async fn assert_recovered(world: &World, home: &Home) {
    let retry = home.json(&DEPOSIT).await;
    assert!(retry["recovered"].is_string(), "{retry}");
    assert_eq!(world.shares().await, "5");
}

/// Hides every receipt until the tap is mended, and signals `hung` at the send.
fn withhold_receipts(world: &World) {
    let sent = world.tap.hung.clone();
    world.tap.spoil(move |methods| {
        if methods.contains(&SEND) {
            sent.notify_one();
        }
        Mishap::Answer("eth_getTransactionReceipt", Ok(Value::Null))
    });
}

/// Asks a server on stdio for a deposit, and ends its input.
async fn ask_over_stdio(home: &Home) -> Child {
    let mut server = home.command(&SERVE).stdin(Stdio::piped()).spawn().unwrap();
    let lines = format!("{INITIALIZE}\n{REQUEST}\n");
    let mut input = server.stdin.take().unwrap();
    input.write_all(lines.as_bytes()).await.unwrap();
    server
}

#[tokio::test(flavor = "multi_thread")]
async fn a_result_that_could_not_be_printed() {
    let (world, home) = set_up().await;
    let (_, unread) = std::io::pipe().unwrap();
    let status = home.command(&DEPOSIT).stdout(unread).status().await;
    assert_eq!(status.unwrap().code(), Some(1));
    assert_recovered(&world, &home).await;
}

#[cfg(target_os = "linux")]
#[tokio::test(flavor = "multi_thread")]
async fn a_stdio_client_that_dies_while_the_payment_is_mined() {
    let (world, home) = set_up().await;
    withhold_receipts(&world);
    let mut server = ask_over_stdio(&home).await;
    let mut output = BufReader::new(server.stdout.take().unwrap()).lines();
    output.next_line().await.unwrap();
    world.tap.hung.notified().await;
    drop(output);
    world.tap.mend();
    server.wait().await.unwrap();
    assert_recovered(&world, &home).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_stdio_client_that_only_ends_its_input_has_heard() {
    let (world, home) = set_up().await;
    let server = ask_over_stdio(&home).await;
    server.wait_with_output().await.unwrap();
    assert_eq!(home.json(&DEPOSIT).await.get("recovered"), None);
    assert_eq!(world.shares().await, json!("10"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_legacy_http_client_that_disconnects_without_cancelling() {
    const TOKEN: &str = "a-token-that-is-long-enough-0123456789";
    let (world, home) = set_up().await;
    withhold_receipts(&world);
    let mut server = home
        .command(&[&SERVE[..], &["--http", "127.0.0.1:0"]].concat())
        .env("TOOL_RUNTIME_TOKENS", format!("default={TOKEN}"))
        .spawn()
        .unwrap();
    let mut notes = BufReader::new(server.stderr.take().unwrap()).lines();
    let serving = notes.next_line().await.unwrap().unwrap();
    let address = serving.split('/').nth(2).expect(&serving);

    let mut client = TcpStream::connect(address).await.unwrap();
    let request = format!(
        "POST /mcp HTTP/1.1\r\nHost: {address}\r\nAuthorization: Bearer {TOKEN}\r\nMCP-Protocol-Version: 2025-06-18\r\n\
         Content-Type: application/json\r\nContent-Length: {}\r\n\r\n{REQUEST}",
        REQUEST.len()
    );
    client.write_all(request.as_bytes()).await.unwrap();
    world.tap.hung.notified().await;
    // The server closes its side once it has noticed.
    client.shutdown().await.unwrap();
    tokio::io::copy(&mut client, &mut tokio::io::sink())
        .await
        .unwrap();
    world.tap.mend();
    assert_recovered(&world, &home).await;
}
