use serde_json::{Value, json};

use crate::support::{Message, Web, call, cancel, conformance_server, request, respond};

fn add() -> Value {
    call(1, "add", json!({ "a": 1, "b": 2 }))
}

#[test]
fn a_call_is_plain_json_unless_something_comes_first() {
    let web = Web::new(&[]);
    for message in [
        add(),
        add().modern(),
        call(1, "nap", json!({ "millis": 10 })),
    ] {
        let mut reply = web.post(&message, &[]);
        assert_eq!(reply.headers["content-type"], "application/json");
        assert_eq!(reply.message()["id"], 1);
    }
    for message in [
        call(1, "report", json!({ "steps": [1] })),
        call(1, "nap", json!({ "millis": 10 })),
    ] {
        let reply = web.post(&message.with_progress(), &[]);
        assert_eq!(reply.headers["content-type"], "text/event-stream");
        assert_eq!(
            reply
                .map(|mut event| event["id"].take())
                .collect::<Vec<_>>(),
            [Value::Null, json!(1)]
        );
    }
}

#[test]
fn statuses_follow_the_era() {
    let web = Web::new(&[]);
    let unknown = request(1, "prompts/list", json!({}));
    assert_eq!(web.post(&unknown, &[]).status, 200);
    assert_eq!(web.post(&unknown.modern(), &[]).status, 404);
    assert_eq!(web.post(&cancel(1), &[]).status, 202);
    assert_eq!(
        web.post(&add(), &[("mcp-protocol-version", "2030-01-01")])
            .status,
        400
    );
    assert_eq!(
        web.post(&add(), &[("mcp-protocol-version", "2026-07-28")])
            .status,
        400
    );
    assert_eq!(
        web.post(&add(), &[("mcp-session-id", "made-up")]).status,
        404
    );
    assert_eq!(
        web.post(&add().modern(), &[("mcp-session-id", "made-up")])
            .status,
        200
    );
    assert_eq!(
        web.send(
            "GET",
            "/mcp",
            &[("accept", "text/event-stream")],
            String::new()
        )
        .status,
        405
    );
    assert_eq!(web.send("GET", "/health", &[], String::new()).status, 200);
}

#[test]
fn headers_must_agree_with_the_body() {
    let web = Web::at(&mut conformance_server(&[]));
    let message = call(1, "test_mirrored_header", json!({ "region": "süd" })).modern();
    let region = ("mcp-param-region", "=?base64?c8O8ZA==?=");
    assert_eq!(web.post(&message, &[region]).status, 200);
    for headers in [
        &[][..],
        &[("mcp-param-region", "nord")],
        &[region, ("mcp-name", "added")],
        &[region, ("mcp-method", "tools/list")],
    ] {
        let mut reply = web.post(&message, headers);
        assert_eq!(
            (reply.status, reply.message()["error"]["code"].take()),
            (400, json!(-32020)),
            "{headers:?}"
        );
    }
}

#[test]
fn a_modern_disconnect_cancels_and_a_legacy_one_does_not() {
    let web = Web::new(&[]);
    let session = web.session(&[]);
    let legacy = [("mcp-session-id", session.as_str())];
    let wait = |label: &str| call(1, "wait", json!({ "label": label })).with_progress();
    web.post(&wait("legacy"), &legacy).message();
    web.post(&wait("modern").modern(), &[]).message();
    assert_eq!(web.process.logged("cancelled"), "cancelled modern");
    web.post(&cancel(1), &legacy);
    assert_eq!(web.process.logged("cancelled"), "cancelled legacy");
}

#[test]
fn a_legacy_client_is_asked_on_the_calls_stream() {
    let web = Web::new(&[]);
    let session = web.session(&[]);
    let headers = [("mcp-session-id", session.as_str())];
    let mut stream = web.post(&call(1, "pay", json!({ "amount": 5 })), &headers);
    assert_eq!(
        web.post(&respond(&stream.message(), "accept"), &headers)
            .status,
        202
    );
    assert_eq!(stream.message().text(), r#"{"payments":1}"#);
}

#[test]
fn a_mounted_router_streams_changes_and_drains() {
    let mut web = Web::at(&mut conformance_server(&[]));
    assert_eq!(web.send("GET", "/", &[], String::new()).status, 200);
    let headers = [
        ("mcp-session-id", &*web.session(&[])),
        ("accept", "text/event-stream"),
    ];
    let mut stream = web.send("GET", "/mcp", &headers, String::new());
    web.ask(&call(1, "test_trigger_tool_change", json!({})));
    assert_eq!(
        stream.message()["method"],
        "notifications/tools/list_changed"
    );
    web.process.terminate();
    assert_eq!(stream.next(), None);
    assert!(web.process.exit().success());
}

#[test]
fn sigterm_lets_calls_finish_and_ends_subscriptions() {
    let mut web = Web::new(&[]);
    let mut subscription = web.post(
        &request(7, "subscriptions/listen", json!({ "notifications": {} })).modern(),
        &[],
    );
    let mut nap = web.post(
        &call(1, "nap", json!({ "millis": 500 }))
            .modern()
            .with_progress(),
        &[],
    );
    web.process.terminate();
    assert_eq!(subscription.nth(1).unwrap()["id"], 7);
    assert_eq!(nap.nth(1).unwrap().text(), "rested");
    assert!(web.process.exit().success());
}
