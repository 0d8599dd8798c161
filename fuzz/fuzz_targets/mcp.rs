//! Any bytes as an MCP message, from a client of each era. Stdio shares this dispatcher.

#![no_main]

use std::sync::LazyLock;

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::http::header::{ACCEPT, CONTENT_TYPE, HOST};
use axum::http::{HeaderValue, Request, Response, StatusCode};
use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use serde_json::Value;
use tool_runtime::mcp::{Http, Server};
use tool_runtime_fuzz::{REGISTRY, assert_json_line, block_on, mutate_json};
use tower_service::Service;

static ROUTER: LazyLock<Router> =
    LazyLock::new(|| Http::local(Server::new(REGISTRY.clone())).router());

/// A session of the one revision that has batches.
static SESSION: LazyLock<HeaderValue> = LazyLock::new(|| {
    let hello = br#"{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-03-26"}}"#;
    post(hello, &[]).headers()["mcp-session-id"].clone()
});

fuzz_target!(|message: &[u8]| {
    let parsed: Value = serde_json::from_slice(message).unwrap_or_default();
    let mirrored = [
        ("mcp-protocol-version", Some("2026-07-28")),
        ("mcp-method", parsed["method"].as_str()),
        ("mcp-name", parsed["params"]["name"].as_str()),
    ];
    let modern = mirrored
        .into_iter()
        .filter_map(|(name, value)| Some((name, value?.parse().ok()?)));
    for headers in [modern.collect(), vec![("mcp-session-id", SESSION.clone())]] {
        check(post(message, &headers), &parsed);
    }
});

fn post(message: &[u8], headers: &[(&str, HeaderValue)]) -> Response<Body> {
    let mut request = Request::post("/mcp")
        .header(HOST, "localhost")
        .header(CONTENT_TYPE, "application/json")
        .header(ACCEPT, "application/json, text/event-stream");
    for (name, value) in headers {
        request = request.header(*name, value);
    }
    let request = request.body(Body::from(message.to_vec())).unwrap();
    block_on(ROUTER.clone().call(request)).unwrap()
}

fn check(response: Response<Body>, request: &Value) {
    assert!(!response.status().is_server_error());
    if response.status() == StatusCode::ACCEPTED {
        let expects_reply = request["method"].is_string() && request.get("id").is_some();
        return assert!(!expects_reply, "a request went unanswered");
    }
    // A subscription's stream never ends.
    if response.headers()[CONTENT_TYPE] == "text/event-stream" {
        return;
    }
    let body = block_on(to_bytes(response.into_body(), usize::MAX)).unwrap();
    let text = str::from_utf8(&body).unwrap();
    assert_json_line(text);
    if let Ok(Value::Object(reply)) = text.parse() {
        assert_eq!(reply["jsonrpc"], "2.0");
        assert!(reply.contains_key("result") != reply.contains_key("error"));
        if reply.contains_key("result") && request.is_object() {
            assert_eq!(reply["id"], request["id"]);
        }
    }
}

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate_json(data, size, max_size, seed)
});
