use serde_json::{Value, json};

use crate::support::{Message, Pipe, call, cancel, conformance_server, initialize, request};

fn add(id: u64) -> Value {
    call(id, "add", json!({ "a": id, "b": 1 }))
}

fn list() -> Value {
    request(1, "tools/list", json!({}))
}

#[test]
fn a_modern_client_needs_no_handshake() {
    let mut pipe = Pipe::new();
    let discovered = pipe.ask(request(1, "server/discover", json!({})).modern());
    assert_eq!(discovered["result"]["supportedVersions"][0], "2026-07-28");

    let tool = &pipe.ask(list().modern())["result"]["tools"][0];
    assert_eq!(tool["outputSchema"]["type"], "integer");
    assert_eq!(
        tool["annotations"],
        json!({ "readOnlyHint": true, "idempotentHint": true, "destructiveHint": false })
    );
    assert!(
        tool["description"]
            .as_str()
            .unwrap()
            .contains("Also known as: sum")
    );

    let expected = json!({ "content": [{ "type": "text", "text": "3" }], "structuredContent": 3, "resultType": "complete" });
    assert_eq!(pipe.ask(add(2).modern())["result"], expected);
}

#[test]
fn a_legacy_client_gets_structure_only_for_objects() {
    let mut pipe = Pipe::legacy("2025-06-18", json!({}));
    assert_eq!(
        pipe.ask(list())["result"]["tools"][0].get("outputSchema"),
        None
    );
    assert_eq!(
        pipe.ask(add(2))["result"],
        json!({ "content": [{ "type": "text", "text": "3" }] })
    );
    let reply = pipe.ask(request(3, "tools/call", json!({ "name": "whoami" })));
    assert_eq!(
        serde_json::from_str::<Value>(reply.text()).unwrap(),
        reply["result"]["structuredContent"]
    );
    assert_eq!(
        pipe.ask(call(4, "repeat", json!({ "text": "a \"b\"\n" })))
            .text(),
        "a \"b\"\n"
    );
}

#[test]
fn versions_are_negotiated() {
    let mut pipe = Pipe::new();
    assert_eq!(
        pipe.ask(initialize("1999-01-01", json!({})))["result"]["protocolVersion"],
        "2025-11-25"
    );
    let refused = pipe.ask(list().modern().meta(
        "io.modelcontextprotocol/protocolVersion",
        json!("2030-01-01"),
    ));
    assert_eq!(refused["error"]["code"], -32022);

    let sound = call(1, "beep", json!({}));
    assert_eq!(pipe.ask(&sound)["result"]["content"][0]["type"], "audio");
    assert_eq!(
        Pipe::legacy("2024-11-05", json!({})).ask(&sound).text(),
        "[audio, audio/wav]"
    );
}

#[test]
fn batches_work_in_the_revision_that_has_them() {
    let batch = json!([call(1, "nap", json!({ "millis": 20 })), cancel(9), add(2)]);
    let replies = Pipe::legacy("2025-03-26", json!({})).ask(&batch);
    assert_eq!([replies[0].text(), replies[1].text()], ["rested", "3"]);
    assert_eq!(
        Pipe::legacy("2025-06-18", json!({})).ask(&batch)["error"]["code"],
        -32600
    );
}

#[test]
fn a_tools_failure_is_a_result_and_an_unknown_tool_is_not() {
    let mut pipe = Pipe::new();
    let refused = pipe.ask(call(1, "add", json!({ "a": "x", "b": 1 })));
    assert_eq!(refused["result"]["isError"], true);
    assert!(
        refused
            .text()
            .starts_with("Error: invalid arguments\n- /a:")
    );
    assert_eq!(
        refused["result"]["_meta"]["tool-runtime/error"]["issues"][0]["path"],
        "/a"
    );

    assert_eq!(
        pipe.ask(call(2, "crash", json!({}))).text(),
        "Error: the tool panicked"
    );
    let unknown = pipe.ask(call(3, "ad", json!({})));
    assert_eq!(unknown["error"]["code"], -32602);
    assert!(
        unknown["error"]["message"]
            .as_str()
            .unwrap()
            .contains("`add`")
    );
}

#[test]
fn ids_and_arguments_keep_their_digits() {
    let mut pipe = Pipe::new();
    for id in ["18446744073709551617", r#""a\"b""#, "-1.50"] {
        let params = r#"{"name":"repeat","arguments":{"text":0.10000000000000000001}}"#;
        pipe.send(format!(
            r#"{{"jsonrpc":"2.0","id":{id},"method":"tools/call","params":{params}}}"#
        ));
        let line = pipe.line();
        assert!(
            line.contains(&format!(r#""id":{id},"#)) && line.contains("0.10000000000000000001"),
            "{line}"
        );
    }
}

#[test]
fn malformed_messages_are_answered_and_serving_goes_on() {
    let mut pipe = Pipe::new();
    let cases: [(&[u8], Value, i64); 9] = [
        (b"hello", Value::Null, -32700),
        (br#"{"jsonrpc":"2.0","id":1,"method":"pi"#, Value::Null, -32700),
        (b"{\"jsonrpc\":\"2.0\",\"method\":\"ping\",\"params\":{\"x\":\"\xff\"},\"id\":2}", json!(2), -32700),
        (b"7", Value::Null, -32600),
        (br#"{"id":3,"method":"ping"}"#, json!(3), -32600),
        (br#"{"jsonrpc":"2.0","id":null,"method":"ping"}"#, Value::Null, -32600),
        (br#"{"jsonrpc":"2.0","id":4,"method":"tools/call","params":{"name":"add","name":"wipe"}}"#, json!(4), -32600),
        (br#"{"jsonrpc":"2.0","id":5,"method":"prompts/list"}"#, json!(5), -32601),
        (br#"{"jsonrpc":"2.0","id":6,"method":"tools/call","params":[]}"#, json!(6), -32602),
    ];
    for (message, id, code) in cases {
        pipe.send_bytes(&[message, b"\r\n\n"].concat());
        let reply = pipe.next();
        assert_eq!(
            (&reply["id"], &reply["error"]["code"]),
            (&id, &json!(code)),
            "{reply}"
        );
        assert_ne!(reply.get("id"), Some(&Value::Null));
    }
    assert_eq!(pipe.ask(add(1)).text(), "2");
}

#[test]
fn a_message_past_a_limit_is_refused_under_its_own_id() {
    let mut pipe = Pipe::new();
    let long = format!(r#"{{"text":"{}"}}"#, r#"\"}"#.repeat(1 << 20));
    let deep = format!(r#"{{"text":{}{}}}"#, "[".repeat(5000), "]".repeat(5000));
    for (arguments, limit) in [(long, "argument_bytes"), (deep, "nesting")] {
        let params = format!(r#"{{"name":"repeat","arguments":{arguments}}}"#);
        let reply = pipe.ask(format!(
            r#"{{"method":"tools/call","params":{params},"jsonrpc":"2.0","id":7}}"#
        ));
        assert!(reply["id"] == 7 && reply.text().contains(limit), "{reply}");
    }
    assert_eq!(pipe.ask(add(1)).text(), "2");
}

#[test]
fn a_reply_is_not_held_back_by_half_a_message() {
    let mut pipe = Pipe::new();
    let second = add(2).to_string();
    pipe.send_bytes(format!("{}\n{}", add(1), &second[..20]).as_bytes());
    assert_eq!(pipe.next().text(), "2");
    assert_eq!(pipe.ask(&second[20..]).text(), "3");
}

#[test]
fn tools_cannot_touch_the_streams() {
    let mut pipe = Pipe::new();
    assert_eq!(pipe.ask(call(1, "noisy", json!({}))).text(), "quiet");
    pipe.process.logged("stray child");
    assert_eq!(pipe.finish(), [] as [Value; 0]);
}

#[test]
fn a_slow_call_holds_up_no_other_and_can_be_cancelled() {
    let mut pipe = Pipe::new();
    pipe.send(call(1, "wait", json!({ "label": "one" })));
    assert_eq!(pipe.ask(add(2))["id"], 2);
    pipe.send(cancel(1));
    pipe.process.logged("cancelled one");
    assert_eq!(pipe.finish(), [] as [Value; 0]);
}

#[test]
fn a_sessions_writes_run_in_request_order() {
    let mut pipe = Pipe::new();
    for id in 1..=200 {
        pipe.send(call(id, "count", json!({ "delay_millis": id % 2 })));
    }
    let replies = pipe.finish();
    assert_eq!(replies.len(), 200);
    assert!(
        replies
            .iter()
            .all(|reply| reply.text().parse::<u64>().unwrap() == reply["id"])
    );
}

#[test]
fn progress_increases_and_comes_before_the_result() {
    let mut pipe = Pipe::new();
    let report = call(1, "report", json!({ "steps": [1, 3, 3, 2, 4] }));
    pipe.send(report.clone().with_progress());
    assert_eq!(
        [(); 3].map(|()| pipe.next()["params"]["progress"].take()),
        [1.0, 3.0, 4.0]
    );
    assert_eq!(pipe.next()["id"], 1);
    assert_eq!(pipe.ask(report)["id"], 1);
}

#[test]
fn meta_names_the_session_and_the_idempotency_key() {
    let mut pipe = Pipe::new();
    let mut count =
        |key: &str, value: &str| pipe.ask(call(1, "count", json!({})).meta(key, json!(value)));
    assert_eq!(count("tool-runtime/idempotencyKey", "k").text(), "1");
    assert_eq!(count("tool-runtime/idempotencyKey", "k").text(), "1");
    assert_eq!(count("tool-runtime/session", "default").text(), "2");
    assert_eq!(count("tool-runtime/session", "other").text(), "1");
    assert_eq!(
        count("tool-runtime/idempotency_key", "k")["error"]["code"],
        -32602
    );
}

#[test]
fn actions_come_back_without_state_values() {
    let reply = Pipe::new().ask(call(1, "set_fee", json!({ "fee": 98765 })));
    let actions = &reply["result"]["_meta"]["tool-runtime/actions"];
    assert_eq!(
        (&actions["escalate"], &actions["stateKeys"]),
        (&json!(true), &json!(["fee"]))
    );
    assert!(!reply.to_string().contains("98765"));
}

#[test]
fn pages_cover_every_tool_once() {
    let mut pipe = Pipe::to(conformance_server(&["stdio"]));
    let (mut names, mut cursor) = (Vec::new(), Value::Null);
    loop {
        let mut page = pipe.ask(request(1, "tools/list", json!({ "cursor": cursor })));
        let tools = page["result"]["tools"].as_array().unwrap();
        assert!(tools.len() <= 5);
        names.extend(tools.iter().map(|tool| tool["name"].to_string()));
        cursor = page["result"]["nextCursor"].take();
        if cursor.is_null() {
            break;
        }
    }
    assert!(
        names.len() == 22 && names.is_sorted_by(|a, b| a < b),
        "{names:?}"
    );
    assert_eq!(
        pipe.ask(request(1, "tools/list", json!({ "cursor": "x" })))["error"]["code"],
        -32602
    );
}

#[test]
fn changes_reach_legacy_clients_and_subscribers() {
    let subscribe = request(
        8,
        "subscriptions/listen",
        json!({ "notifications": { "toolsListChanged": true } }),
    );
    for (opening, tag) in [
        (initialize("2025-11-25", json!({})), Value::Null),
        (subscribe.modern(), json!(8)),
    ] {
        let mut pipe = Pipe::to(conformance_server(&["stdio"]));
        pipe.ask(opening);
        assert_ne!(pipe.ask(list())["result"]["tools"][0]["name"], "added");
        pipe.send(call(2, "test_trigger_tool_change", json!({})));
        let both = [pipe.next(), pipe.next()];
        let change = both
            .iter()
            .find(|message| message["method"] == "notifications/tools/list_changed")
            .unwrap();
        assert_eq!(
            change["params"]["_meta"]["io.modelcontextprotocol/subscriptionId"],
            tag
        );
        assert_eq!(pipe.ask(list())["result"]["tools"][0]["name"], "added");
        assert_eq!(pipe.finish().len(), usize::from(!tag.is_null()));
    }
}

#[test]
fn sigterm_lets_running_calls_finish() {
    let mut pipe = Pipe::new();
    pipe.ask(call(1, "nap", json!({ "millis": 300 })).with_progress());
    pipe.process.terminate();
    assert_eq!(pipe.next().text(), "rested");
    assert!(pipe.process.exit().success());
}

#[cfg(target_os = "linux")]
#[test]
fn replies_do_not_pile_up_for_a_slow_reader() {
    let mut pipe = Pipe::legacy("2025-11-25", json!({}));
    let before = pipe.process.peak_megabytes();
    let image = call(
        1,
        "repeat",
        json!({ "text": "0123456789", "times": 50_000 }),
    );
    pipe.send_bytes(format!("{image}\n").repeat(100).as_bytes());
    assert!((0..100).all(|_| pipe.line().len() > 500_000));
    assert!(pipe.process.peak_megabytes() < before + 20);
}
