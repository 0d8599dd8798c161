//! Bob, who makes ordinary calls. Each opens a new connection, and panics unless it succeeds.

use serde_json::{Value, json};

use super::{BOB, LARGE};
use crate::support::{Message, Web, call, request, respond};

pub type Errand = fn(&Web);

pub const SMALL_ERRANDS: [(&str, Errand); 6] = [
    ("A read", |web| fetch(web, 1)),
    ("A write", |web| save(web, 1)),
    ("A call with a lock", lock),
    ("Consent, 2026-07-28", |web| answer(web, &ask(web))),
    ("Consent, 2025-11-25", legacy_consent),
    ("A subscription", subscribe),
];

pub const LARGE_ERRANDS: [(&str, Errand); 2] = [
    ("A 15 MiB upload", |web| save(web, LARGE)),
    ("A 15 MiB reply", |web| fetch(web, LARGE)),
];

/// Starts a payment, and returns the server's question about it.
pub fn ask(web: &Web) -> Value {
    send(web, &pay().modern())
}

pub fn answer(web: &Web, asked: &Value) {
    let repeated = pay().modern().answering(asked, "accept");
    assert_eq!(send(web, &repeated).text(), "paid");
}

fn legacy_consent(web: &Web) {
    let headers = [BOB, ("mcp-session-id", &web.session(&[BOB]))];
    let mut stream = web.post(&pay(), &headers);
    let asked = stream.message();
    assert_eq!(asked["method"], "elicitation/create", "{asked}");
    assert_eq!(web.post(&respond(&asked, "accept"), &headers).status, 202);
    assert_eq!(stream.message().text(), "paid");
}

fn fetch(web: &Web, bytes: usize) {
    let reply = send(web, &call(1, "fetch", json!({ "bytes": bytes })));
    assert_eq!(reply.text().len(), bytes, "{:.200}", reply.text());
}

fn save(web: &Web, bytes: usize) {
    let reply = send(web, &call(1, "save", json!({ "text": "x".repeat(bytes) })));
    assert_eq!(reply.text(), bytes.to_string());
}

fn lock(web: &Web) {
    let lock = call(1, "lock", json!({ "names": ["bob's"], "keep": false }));
    assert_eq!(send(web, &lock).text(), "1");
}

fn subscribe(web: &Web) {
    let listen = request(1, "subscriptions/listen", json!({ "notifications": {} }));
    let first = send(web, &listen.modern());
    assert_eq!(
        first["method"], "notifications/subscriptions/acknowledged",
        "{first}"
    );
}

fn pay() -> Value {
    call(1, "pay", json!({}))
}

fn send(web: &Web, message: &Value) -> Value {
    web.post(message, &[BOB]).message()
}
