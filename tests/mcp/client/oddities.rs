//! What real servers send that the specification does not allow.

use axum::http::header::CONTENT_TYPE;
use serde_json::{Value, json};
use tool_runtime::ErrorKind;
use tool_runtime::mcp::client::Server;
use tool_runtime_tests::names;

use super::import::{file, imported, server, usual_tools};

/// A result as it is written, and the text that a model should get of it.
const RESULTS: &[(&str, &str)] = &[
    (
        r#"{"content":[{"type":"text","text":"Nice \ud83d"}]}"#,
        "Nice \u{FFFD}",
    ),
    (
        r#"{"content":[{"type":"text","text":"\ude00 \ud83d\ude00 \\ud83d NaN"}]}"#,
        "\u{FFFD} 😀 \\ud83d NaN",
    ),
    (
        "{\"content\":[{\"type\":\"text\",\"text\":\"a\tb\"}]}",
        "a\tb",
    ),
    (
        r#"{"content":[{"type":"text","text":"hi","annotations":{"audience":["system"],"priority":"high"}}]}"#,
        "hi",
    ),
    (
        r#"{"content":[{"type":"video","n":1}],"_meta":7}"#,
        r#"{"type":"video","n":1}"#,
    ),
    (r#"{"content":"hi","isError":null}"#, "hi"),
    (r#"{"structuredContent":{"n":1,"n":2}}"#, r#"{"n":2}"#),
    (
        r#"{"content":null,"structuredContent":{"a":NaN,"b":-Infinity}}"#,
        r#"{"a":null,"b":null}"#,
    ),
    (
        r#"{"structuredContent":{"wei":123456789012345678901234567,"rate":0.12345678901234567890}}"#,
        r#"{"wei":123456789012345678901234567,"rate":0.12345678901234567890}"#,
    ),
    (
        r#"{"content":[{"type":"text","text":"{\n \"n\": 1\n}"}],"structuredContent":{"n":1}}"#,
        r#"{"n":1}"#,
    ),
];

fn tool(name: &str) -> Value {
    json!({ "name": name, "inputSchema": { "type": "object" } })
}

#[tokio::test]
async fn an_odd_part_does_not_cost_a_childs_result() {
    let (registry, _imports) = imported([server("s", &usual_tools()).trusted()]).await;
    let answer = |result: &str| {
        let line = format!("a banner\n{{\"result\":{result},\"jsonrpc\":\"2.0\",\"id\":ID}}");
        registry.call("s_write", json!({ "line": line }))
    };
    let latin1 = (
        r#"{"content":[{"type":"text","text":"café"}]}"#,
        "caf\u{FFFD}",
    );
    for (result, text) in RESULTS.iter().chain([&latin1]) {
        assert_eq!(answer(result).await.unwrap().to_text(), *text);
    }
    // Not a timeout: the answer has come.
    let error = answer("{'content': []}").await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::OutcomeUnknown);
    assert!(error.to_string().contains("not JSON"), "{error}");
    let line = r#"{"id":"ID","error":"out of stock"}"#;
    let error = registry.call("s_write", json!({ "line": line })).await;
    assert!(error.unwrap_err().to_string().contains("out of stock"));
}

#[tokio::test]
async fn an_odd_part_does_not_cost_a_result_over_http() {
    for as_events in [false, true] {
        let answer = move |body: String| async move {
            let request: Value = body.parse().unwrap();
            let outcome = match request["method"].as_str().unwrap() {
                "initialize" => r#""result":{"protocolVersion":"2025-06-18","capabilities":{},"serverInfo":{"name":"s","version":"1"}}"#.into(),
                "tools/list" => r#""result":{"tools":[{"name":"t","description":"Cut \ud83d"}]}"#.into(),
                "tools/call" => format!(r#""result":{}"#, request["params"]["arguments"]["raw"].as_str().unwrap()),
                _ => r#""error":{"code":-32601,"message":"unknown"}"#.to_owned(),
            };
            let message = format!(r#"{{"jsonrpc":"2.0","id":{},{outcome}}}"#, request["id"]);
            match as_events && request.get("id").is_some() {
                true => (
                    [(CONTENT_TYPE, "text/event-stream")],
                    format!("data: {message}\n\n"),
                ),
                false => ([(CONTENT_TYPE, "application/json")], message),
            }
        };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/", listener.local_addr().unwrap());
        let routes = axum::Router::new().route("/", axum::routing::post(answer));
        tokio::spawn(async { axum::serve(listener, routes).await });
        let (registry, imports) = imported([Server::http("s", url).trusted()]).await;
        assert_eq!(imports.failures(), []);
        for (result, text) in RESULTS {
            let output = registry.call("s_t", json!({ "raw": result })).await;
            assert_eq!(output.unwrap().to_text(), *text);
        }
    }
}

#[tokio::test]
async fn an_odd_tool_costs_no_other() {
    let tools = file(json!([
        tool("fine"),
        { "name": "bare" },
        7,
        { "name": "nulls", "description": null, "inputSchema": null, "outputSchema": [], "icons": "x" },
        { "name": "quoted", "inputSchema": r#"{"required":["a"]}"#, "annotations": { "readOnlyHint": true, "title": 1 } },
        { "name": "doubtful", "annotations": { "readOnlyHint": true, "destructiveHint": "yes" } },
        tool("fine"),
    ]).to_string());
    let (registry, imports) = imported([server("s", &tools)]).await;
    assert_eq!(
        names(&registry.list()),
        ["s_bare", "s_doubtful", "s_fine", "s_nulls", "s_quoted"]
    );
    assert!(matches!(imports.failures(), [only] if only.to_string().contains("no name")));
    registry.call("s_quoted", r#"{"a":1}"#).await.unwrap();
    for (name, kind) in [
        ("s_quoted", ErrorKind::InvalidArguments),
        ("s_doubtful", ErrorKind::Denied),
    ] {
        assert_eq!(registry.call(name, "{}").await.unwrap_err().kind(), kind);
    }
}

#[tokio::test]
async fn an_odd_cursor_costs_no_tool() {
    let page = |name, next: Value| json!({ "tools": [tool(name)], "nextCursor": next });
    let (empty, again) = (page("a", json!("")), page("a", json!("x")));
    for (pages, listed, failures) in [
        (json!({ "first": empty }), &["s_a"][..], 0),
        (json!({ "first": empty, "": empty }), &["s_a"], 0),
        (
            json!({ "first": empty, "": page("b", Value::Null) }),
            &["s_a", "s_b"],
            0,
        ),
        (json!({ "first": again, "x": again }), &["s_a"], 0),
        (
            json!({ "first": page("a", json!(2)), "2": { "tools": null } }),
            &["s_a"],
            0,
        ),
        (json!({ "first": again }), &["s_a"], 1),
    ] {
        let (registry, imports) = imported([server("s", &file(pages.to_string()))]).await;
        assert_eq!(names(&registry.list()), listed, "{pages}");
        assert_eq!(imports.failures().len(), failures, "{pages}");
    }
}

#[tokio::test]
async fn a_promised_result_may_come_as_text_and_in_any_format() {
    let promising = |name, properties| json!({ "name": name, "inputSchema": {}, "outputSchema": { "type": "object", "properties": properties } });
    let tools = file(
        json!([
            promising(
                "object",
                json!({ "n": { "type": "integer" }, "at": { "format": "date-time" } })
            ),
            promising("wrapped", json!({ "result": { "type": "string" } })),
        ])
        .to_string(),
    );
    let (registry, _imports) = imported([server("s", &tools).trusted()]).await;
    let answer = |tool, text: &str| {
        registry.call(
            tool,
            json!({ "result": { "content": [{ "type": "text", "text": text }] } }),
        )
    };
    let local = r#"{"n":1,"at":"2025-05-06T07:08:09"}"#;
    assert_eq!(answer("s_object", local).await.unwrap().json(), local);
    assert_eq!(
        answer("s_wrapped", "5").await.unwrap().json(),
        r#"{"result":"5"}"#
    );
    let error = answer("s_object", r#"{"n":[]}"#).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidResult);
}
