//! Ada, who takes all that she can. Each load returns the connections that keep it up.

use std::io::{ErrorKind, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use super::{ADA, LARGE};
use crate::support::{Message, PATIENCE, Web, call};

pub type Load = fn(&Web) -> Vec<TcpStream>;

/// Each comes before those that would leave it no room.
pub const EVERYTHING: [(&str, Load); 9] = [
    ("Questions, 2026-07-28", modern_questions),
    ("Unread replies", unread_replies),
    ("Calls holding two locks", locks),
    ("Questions, 2025-11-25", |web| legacy_questions(web, 800)),
    ("Large calls waiting", large_waiting_calls),
    ("Stalled uploads", stalled_uploads),
    ("Subscriptions", subscriptions),
    ("Idle, after a call", idle_after_a_call),
    ("Idle, with no token", idle_without_a_token),
];

/// More than the server has places for.
const CONNECTIONS: usize = 4200;

pub fn modern_questions(web: &Web) -> Vec<TcpStream> {
    let pay = call(1, "pay", json!({})).modern();
    let replies = (0..10_100).map(|_| web.post(&pay, &[ADA]).message());
    let asked = replies.filter(|reply| reply["result"]["resultType"] == "input_required");
    assert!(asked.count() > 0);
    Vec::new()
}

pub fn legacy_questions(web: &Web, count: u64) -> Vec<TcpStream> {
    let session = web.session(&[ADA]);
    let ask = |id| {
        let pay = in_session(call(id, "pay", json!({})), &format!("asking {id}"));
        post(web, &[("mcp-session-id", &session)], &pay.to_string())
    };
    (0..count).map(ask).map(answered).collect()
}

pub fn large_waiting_calls(web: &Web) -> Vec<TcpStream> {
    let first = call(1, "lock", json!({ "names": [], "keep": true })).with_progress();
    let first = answered(post(web, &[], &in_session(first, "queue").to_string()));
    let save = call(2, "save", json!({ "text": "x".repeat(LARGE) }));
    let save = in_session(save, "queue").to_string();
    let waiting = (0..140).map(|_| post(web, &[], &save));
    waiting.chain([first]).collect()
}

pub fn locks(web: &Web) -> Vec<TcpStream> {
    let lock = |id| {
        let names = [format!("first {id}"), format!("second {id}")];
        let lock = call(id, "lock", json!({ "names": names, "keep": true }));
        post(
            web,
            &[],
            &in_session(lock, &format!("locking {id}")).to_string(),
        )
    };
    (0..200).map(lock).collect()
}

pub fn stalled_uploads(web: &Web) -> Vec<TcpStream> {
    // The smaller ones fill what the large ones leave.
    let sizes = [LARGE; 20].into_iter().chain([1 << 20; 20]);
    let stall = |size| send(web, "POST", &[], size + 1, &" ".repeat(size));
    sizes.map(stall).collect()
}

pub fn unread_replies(web: &Web) -> Vec<TcpStream> {
    let fetch = call(1, "fetch", json!({ "bytes": LARGE })).to_string();
    (0..24).map(|_| answered(post(web, &[], &fetch))).collect()
}

pub fn subscriptions(web: &Web) -> Vec<TcpStream> {
    let session = web.session(&[ADA]);
    let subscribe = |_| send(web, "GET", &[("mcp-session-id", &session)], 0, "");
    (0..CONNECTIONS).map(subscribe).map(answered).collect()
}

pub fn idle_after_a_call(web: &Web) -> Vec<TcpStream> {
    let fetch = call(1, "fetch", json!({ "bytes": 1 })).to_string();
    let rest = |_| {
        let mut socket = answered(post(web, &[], &fetch));
        socket.set_nonblocking(true).unwrap();
        let _ = std::io::copy(&mut socket, &mut std::io::sink());
        socket
    };
    (0..CONNECTIONS).map(rest).collect()
}

pub fn idle_without_a_token(web: &Web) -> Vec<TcpStream> {
    (0..CONNECTIONS).map(|_| connect(web)).collect()
}

/// How many the server is still keeping: those that it has not closed or sent a short, last reply.
pub fn held(sockets: &[TcpStream]) -> usize {
    let is_held = |socket: &&TcpStream| {
        socket.set_nonblocking(true).unwrap();
        let mut start = [0; 4096];
        match socket.peek(&mut start) {
            Ok(length) => {
                let text = String::from_utf8_lossy(&start[..length]);
                let is_open_stream =
                    text.contains("event-stream") && !text.ends_with("\r\n0\r\n\r\n");
                is_open_stream || text.ends_with("xxx")
            }
            Err(error) => error.kind() == ErrorKind::WouldBlock,
        }
    };
    sockets.iter().filter(is_held).count()
}

fn in_session(call: Value, session: &str) -> Value {
    call.meta("tool-runtime/session", json!(session))
}

fn connect(web: &Web) -> TcpStream {
    let socket = TcpStream::connect_timeout(&web.address().parse().unwrap(), PATIENCE).unwrap();
    socket.set_read_timeout(Some(PATIENCE)).unwrap();
    socket.set_write_timeout(Some(PATIENCE)).unwrap();
    socket.set_nodelay(true).unwrap();
    socket
}

fn post(web: &Web, headers: &[(&str, &str)], body: &str) -> TcpStream {
    send(web, "POST", headers, body.len(), body)
}

fn send(web: &Web, method: &str, headers: &[(&str, &str)], length: usize, body: &str) -> TcpStream {
    let length = length.to_string();
    let usual = [
        ADA,
        ("host", "localhost"),
        ("content-type", "application/json"),
        ("accept", "application/json, text/event-stream"),
        ("content-length", &length),
    ];
    let lines = usual.iter().chain(headers);
    let lines: Vec<_> = lines
        .map(|(name, value)| format!("{name}: {value}\r\n"))
        .collect();
    let head = format!("{method} /mcp HTTP/1.1\r\n{}\r\n", lines.concat());
    let mut socket = connect(web);
    // The server may hang up on her at any time.
    let _ = socket
        .write_all(head.as_bytes())
        .and_then(|()| socket.write_all(body.as_bytes()));
    socket
}

/// Waits until the response has started or the connection is closed.
fn answered(socket: TcpStream) -> TcpStream {
    let is_silent = socket
        .peek(&mut [0])
        .is_err_and(|error| error.kind() == ErrorKind::WouldBlock);
    assert!(!is_silent, "the server no longer answers");
    socket
}
