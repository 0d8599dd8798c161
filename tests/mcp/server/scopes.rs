use serde_json::{Value, json};

use crate::support::{Message, Pipe, Web, call, request};

const TOKENS: &str = "ada=ada-token-0123456789 other audit:read\nbob=bob-token-0123456789 other";

fn list() -> Value {
    request(1, "tools/list", json!({}))
}

fn has_ledger(listing: &Value) -> bool {
    let tools = listing["result"]["tools"].as_array().unwrap();
    assert!(tools.iter().any(|tool| tool["name"] == "whoami"));
    tools.iter().any(|tool| tool["name"] == "ledger")
}

#[test]
fn a_token_reaches_only_what_its_scopes_cover() {
    let web = Web::at(Web::command(&[]).env("TOOL_RUNTIME_TOKENS", TOKENS));
    let eras: [fn(Value) -> Value; 2] = [Value::modern, |message| message];
    for era in eras {
        for (user, may) in [("ada", true), ("bob", false), ("ada", true)] {
            let token = format!("Bearer {user}-token-0123456789");
            let ask = |message| {
                web.post(&era(message), &[("authorization", &token)])
                    .message()
            };
            assert_eq!(has_ledger(&ask(list())), may);
            assert_eq!(ask(call(1, "ledger", json!({})))["error"].is_null(), may);
            let advice = ask(call(1, "ledgr", json!({}))).to_string();
            assert_eq!(advice.contains("ledger"), may, "{advice}");
        }
    }
}

#[test]
fn stdio_has_every_scope_and_http_without_a_token_has_none() {
    assert_eq!(
        Pipe::new().ask(call(1, "ledger", json!({}))).text(),
        "balanced"
    );
    assert!(has_ledger(&Pipe::new().ask(list())));
    assert!(!has_ledger(&Web::new(&[]).ask(&list())));
}

#[test]
fn only_scopes_may_follow_a_token() {
    for rest in [
        "# not admin",
        "bob=bob-token-0123456789",
        "a\nada=ada-token-0123456789 b",
    ] {
        let text = format!("ada=ada-token-0123456789 {rest}");
        assert!(
            text.parse::<tool_runtime::mcp::BearerTokens>().is_err(),
            "{rest}"
        );
    }
}
