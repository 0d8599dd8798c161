use serde_json::{Value, json};
use tool_runtime::providers::{Dialect, ProviderError, Toolbox, Turn};
use tool_runtime::{
    Arguments, Caller, Content, Decision, Definition, ErrorKind, Handler, Output, Reading,
    Registry, Tool, ToolContext, ToolError,
};

use tool_runtime_tests::{echo_tool, registry_of};

/// Returns its arguments with their digits as they came.
struct Verbatim;

impl Handler for Verbatim {
    async fn call(
        &self,
        arguments: Arguments<'_>,
        _: &mut ToolContext,
    ) -> Result<Output, ToolError> {
        Ok(Output::text(arguments.to_string()))
    }
}

struct Picture;

impl Handler for Picture {
    async fn call(&self, _: Arguments<'_>, _: &mut ToolContext) -> Result<Output, ToolError> {
        Ok(Output::content(vec![
            Content::text("A dot."),
            Content::image(b"png", "image/png"),
        ]))
    }
}

pub fn open(name: &str) -> Definition {
    Definition::new(name, "Repeats things.").with_input_schema(json!({ "type": "object" }))
}

pub fn registry() -> Registry {
    let builder = Registry::builder()
        .register(echo_tool(open("echo")))
        .register(echo_tool(open("wipe").destructive()));
    let builder = builder
        .register(Tool::new(open("verbatim"), Verbatim))
        .register(Tool::new(open("picture"), Picture));
    builder.build().unwrap()
}

/// A response that makes these calls, written as text so that the arguments keep their digits.
pub fn response(dialect: Dialect, calls: &[(&str, &str)], is_cut_off: bool) -> String {
    let each = |write: fn(usize, &str, &str) -> String| {
        let written = calls
            .iter()
            .enumerate()
            .map(|(id, (name, arguments))| write(id, name, arguments));
        written.collect::<Vec<_>>().join(",")
    };
    let stop = |cut, finished| if is_cut_off { cut } else { finished };
    match dialect {
        Dialect::OpenAiResponses | Dialect::OpenAiResponsesStrict => format!(
            r#"{{"error":null,"status":"{}","output":[{{"type":"reasoning","encrypted_content":"SIGNED"}},{}]}}"#,
            stop("incomplete", "completed"),
            each(|id, name, text| {
                json!({ "type": "function_call", "id": "fc", "call_id": format!("c{id}"), "name": name, "arguments": text }).to_string()
            }),
        ),
        Dialect::Anthropic | Dialect::AnthropicStrict => format!(
            r#"{{"stop_reason":"{}","content":[{{"type":"thinking","signature":"SIGNED"}},{{"type":"server_tool_use","id":"s","name":"web"}},{}]}}"#,
            stop("max_tokens", "tool_use"),
            each(|id, name, text| format!(
                r#"{{"type":"tool_use","id":"c{id}","name":"{name}","input":{text}}}"#
            )),
        ),
        Dialect::Gemini => format!(
            r#"{{"candidates":[{{"finishReason":"{}","content":{{"role":"model","parts":[{}]}}}}]}}"#,
            stop("MAX_TOKENS", "STOP"),
            each(|_, name, text| format!(
                r#"{{"functionCall":{{"name":"{name}","args":{text}}},"thoughtSignature":"SIGNED"}}"#
            )),
        ),
        Dialect::Bedrock => format!(
            r#"{{"stopReason":"{}","output":{{"message":{{"role":"assistant","content":[{{"reasoningContent":"SIGNED"}},{}]}}}}}}"#,
            stop("max_tokens", "tool_use"),
            each(|id, name, text| format!(
                r#"{{"toolUse":{{"toolUseId":"c{id}","name":"{name}","input":{text}}}}}"#
            )),
        ),
        _ => format!(
            r#"{{"choices":[{{"finish_reason":"{}","message":{{"role":"assistant","content":null,"reasoning":"SIGNED","tool_calls":[{}]}}}}]}}"#,
            stop("length", "tool_calls"),
            each(|id, name, text| {
                json!({ "id": format!("c{id}"), "type": "function", "function": { "name": name, "arguments": text } }).to_string()
            }),
        ),
    }
}

async fn run(registry: &Registry, dialect: Dialect, calls: &[(&str, &str)]) -> Turn {
    Toolbox::new(registry, dialect)
        .model("anthropic.claude-sonnet-5-5")
        .run(&response(dialect, calls, false))
        .await
        .unwrap()
}

pub fn outcomes(turn: &Turn) -> Vec<Result<String, ErrorKind>> {
    let results = turn.calls().iter().map(|call| call.result());
    results
        .map(|result| {
            result
                .map(|output| output.to_text().into())
                .map_err(ToolError::kind)
        })
        .collect()
}

#[tokio::test]
async fn results_errors_and_images_take_each_providers_form() {
    let error = registry().get("zzz").unwrap_err().to_string();
    let flagged = format!("Error: {error}");
    let expected = [
        (
            Dialect::OpenAi,
            json!([
                { "role": "tool", "tool_call_id": "c0", "content": "{\"a\":1}" },
                { "role": "tool", "tool_call_id": "c1", "content": flagged },
                { "role": "tool", "tool_call_id": "c2", "content": "A dot.\n[an image, image/png]" },
            ]),
        ),
        (
            Dialect::OpenAiResponses,
            json!([
                { "type": "function_call_output", "call_id": "c0", "output": "{\"a\":1}" },
                { "type": "function_call_output", "call_id": "c1", "output": flagged },
                { "type": "function_call_output", "call_id": "c2", "output": [
                    { "type": "input_text", "text": "A dot." },
                    { "type": "input_image", "image_url": "data:image/png;base64,cG5n" },
                ] },
            ]),
        ),
        (
            Dialect::Anthropic,
            json!([{ "role": "user", "content": [
            { "type": "tool_result", "tool_use_id": "c0", "content": "{\"a\":1}" },
            { "type": "tool_result", "tool_use_id": "c1", "content": flagged, "is_error": true },
            { "type": "tool_result", "tool_use_id": "c2", "content": [
                { "type": "text", "text": "A dot." },
                { "type": "image", "source": { "type": "base64", "media_type": "image/png", "data": "cG5n" } },
            ] },
        ] }]),
        ),
        (
            Dialect::Gemini,
            json!([{ "role": "user", "parts": [
            { "functionResponse": { "name": "echo", "response": { "output": { "a": 1 } } } },
            { "functionResponse": { "name": "zzz", "response": { "error": error } } },
            { "functionResponse": {
                "name": "picture",
                "response": { "output": "A dot." },
                "parts": [{ "inlineData": { "mimeType": "image/png", "data": "cG5n" } }],
            } },
        ] }]),
        ),
        (
            Dialect::Bedrock,
            json!([{ "role": "user", "content": [
            { "toolResult": { "toolUseId": "c0", "content": [{ "text": "{\"a\":1}" }] } },
            { "toolResult": { "toolUseId": "c1", "content": [{ "text": flagged }], "status": "error" } },
            { "toolResult": { "toolUseId": "c2", "content": [
                { "text": "A dot." },
                { "image": { "format": "png", "source": { "bytes": "cG5n" } } },
            ] } },
        ] }]),
        ),
    ];
    for (dialect, results) in expected {
        let turn = run(
            &registry(),
            dialect,
            &[("echo", r#"{"a":1}"#), ("zzz", "{}"), ("picture", "{}")],
        )
        .await;
        assert_eq!(json!(turn.results()), results, "{dialect}");
        assert!(!turn.is_final());
    }
}

#[tokio::test]
async fn digits_and_signatures_survive_into_the_tool_and_the_next_request() {
    const ARGUMENTS: &str = r#"{"wei":123456789012345678901234567890,"eth":1.000000000000000001}"#;
    for &dialect in Dialect::ALL {
        let turn = run(&registry(), dialect, &[("verbatim", ARGUMENTS)]).await;
        assert_eq!(outcomes(&turn), [Ok(ARGUMENTS.into())], "{dialect}");
        let request = Toolbox::new(&registry(), dialect)
            .request(&json!({}), &turn.messages())
            .unwrap();
        assert_eq!(
            request.matches("123456789012345678901234567890").count(),
            2,
            "{request}"
        );
        assert!(request.contains("SIGNED"), "{request}");
    }
}

#[tokio::test]
async fn a_parsed_response_runs_alike_but_a_rounded_number_is_no_string() {
    let schema = json!({ "type": "object", "properties": { "amount": { "type": "string" } } });
    let registry = registry_of([open("pay").with_input_schema(schema)]);
    let text = response(
        Dialect::Anthropic,
        &[
            ("pay", r#"{"amount":5}"#),
            ("pay", r#"{"amount":1.000000000000000001}"#),
        ],
        false,
    );
    let toolbox = Toolbox::new(&registry, Dialect::Anthropic);
    let turn = toolbox
        .run_parsed(&serde_json::from_str(&text).unwrap())
        .await
        .unwrap();
    assert_eq!(
        outcomes(&turn),
        [
            Ok(r#"{"amount":"5"}"#.into()),
            Err(ErrorKind::InvalidArguments)
        ]
    );
}

#[tokio::test]
async fn no_call_of_a_cut_off_turn_is_run() {
    for &dialect in Dialect::ALL {
        let text = response(dialect, &[("echo", "{}"), ("echo", "{}")], true);
        let turn = Toolbox::new(&registry(), dialect).run(&text).await.unwrap();
        assert!(turn.is_cut_off());
        assert_eq!(
            outcomes(&turn),
            [
                Err(ErrorKind::InvalidArguments),
                Err(ErrorKind::InvalidArguments)
            ],
            "{dialect}"
        );
    }
}

#[tokio::test]
async fn strict_modes_null_is_absent_even_where_null_would_mean_something() {
    let nullable = json!({ "type": ["string", "null"] });
    let row = json!({ "type": "object", "properties": { "note": nullable, "kept": nullable }, "required": ["kept"] });
    let schema = json!({ "type": "object", "properties": { "n": { "type": "integer" }, "rows": { "type": "array", "items": row } } });
    let registry = Registry::builder()
        .reading(Reading::Exact)
        .register(echo_tool(open("edit").with_input_schema(schema)));
    let calls = [
        ("edit", r#"{"n":null,"rows":[{"note":null,"kept":null}]}"#),
        ("edit", r#"{"n":null,"n":1}"#),
    ];
    let turn = run(&registry.build().unwrap(), Dialect::OpenAiStrict, &calls).await;
    assert_eq!(
        outcomes(&turn),
        [
            Ok(r#"{"rows":[{"kept":null}]}"#.into()),
            Err(ErrorKind::InvalidArguments)
        ]
    );
}

#[tokio::test]
async fn strict_modes_null_is_absent_for_the_branch_that_was_not_taken() {
    let branch =
        |name: &str| json!({ "properties": { name: { "type": "string" } }, "required": [name] });
    let schema = json!({ "type": "object", "anyOf": [branch("id"), branch("name")] });
    let registry = registry_of([open("find").with_input_schema(schema)]);
    let turn = run(
        &registry,
        Dialect::OpenAiStrict,
        &[("find", r#"{"id":"a","name":null}"#)],
    )
    .await;
    assert_eq!(outcomes(&turn), [Ok(r#"{"id":"a"}"#.into())]);
}

#[tokio::test]
async fn gemini_gets_text_for_json_that_it_would_misread() {
    for arguments in [r##"{"$ref":"#/a"}"##, r#"{"n":9007199254740993}"#] {
        let turn = run(&registry(), Dialect::Gemini, &[("echo", arguments)]).await;
        assert_eq!(
            json!(turn.results())[0]["parts"][0]["functionResponse"]["response"]["output"],
            arguments
        );
    }
}

#[tokio::test]
async fn local_servers_quirks_are_read() {
    let message = json!({ "role": "assistant", "tool_calls": [
        { "id": "a", "function": { "name": "echo", "arguments": "" } },
        { "function": { "name": "echo", "arguments": { "a": 1 } } },
    ] });
    let turn = Toolbox::new(&registry(), Dialect::Ollama)
        .run(&message.to_string())
        .await
        .unwrap();
    assert_eq!(outcomes(&turn), [Ok("{}".into()), Ok(r#"{"a":1}"#.into())]);
    assert_eq!(
        json!(turn.messages())[0]["tool_calls"][0]["function"]["arguments"],
        "{}"
    );
}

#[tokio::test]
async fn another_dialects_response_or_an_error_body_is_never_a_final_answer() {
    let shapes = [
        Dialect::OpenAi,
        Dialect::OpenAiResponses,
        Dialect::Anthropic,
        Dialect::Gemini,
        Dialect::Bedrock,
    ];
    for ours in shapes {
        let toolbox = Toolbox::new(&registry(), ours);
        let foreign = shapes.into_iter().filter(|theirs| *theirs != ours);
        for text in foreign
            .map(|theirs| response(theirs, &[("echo", "{}")], false))
            .chain(["<html>".into(), "{}".into()])
        {
            assert!(
                matches!(
                    toolbox.run(&text).await,
                    Err(ProviderError::InvalidResponse { .. })
                ),
                "{ours} read {text}"
            );
        }
        let refused = toolbox
            .run(r#"{"error":{"message":"Overloaded"}}"#)
            .await
            .unwrap_err();
        assert!(matches!(refused, ProviderError::Refused(message) if message == "Overloaded"));
    }
}

#[tokio::test]
async fn a_paused_turn_is_not_final() {
    let text = r#"{"stop_reason":"pause_turn","content":[{"type":"text","text":"Looking."}]}"#;
    let turn = Toolbox::new(&registry(), Dialect::Anthropic)
        .run(text)
        .await
        .unwrap();
    assert_eq!(
        (turn.is_final(), turn.text(), turn.messages().len()),
        (false, "Looking.", 1)
    );
}

#[test]
fn a_request_keeps_the_settings_own_messages_and_tools() {
    let toolbox = Toolbox::new(&registry(), Dialect::OpenAi);
    let settings =
        json!({ "model": "m", "messages": [{ "role": "system" }], "tools": [{ "type": "own" }] });
    let request: Value = serde_json::from_str(
        &toolbox
            .request(&settings, &[toolbox.user_message("Hi")])
            .unwrap(),
    )
    .unwrap();
    assert_eq!(
        request["messages"],
        json!([{ "role": "system" }, { "role": "user", "content": "Hi" }])
    );
    assert_eq!(
        (
            &request["model"],
            request["tools"].as_array().unwrap().len()
        ),
        (&json!("m"), 5)
    );
    assert!(toolbox.request(&json!({ "tools": 1 }), &[]).is_err());
    let empty = Toolbox::new(&registry_of([]), Dialect::Bedrock).request(&json!({}), &[]);
    assert_eq!(empty.unwrap(), r#"{"messages":[]}"#);
}

#[tokio::test]
async fn in_search_mode_the_model_finds_and_calls_any_of_too_many_tools() {
    let registry = registry();
    registry
        .register_many(
            (0..600).map(|n| echo_tool(Definition::new(format!("filler{n}"), "Fills space."))),
        )
        .unwrap();
    for &dialect in Dialect::ALL {
        let toolbox = Toolbox::new(&registry, dialect).with_search(&["filler7"]);
        let declared = json!(toolbox.tools().unwrap()).to_string();
        assert!(
            declared.contains("search_tools")
                && declared.contains("filler7")
                && !declared.contains("filler8")
        );
        let calls = [
            (
                "search_tools",
                r#"{"query":"verbatim copies","limit":null}"#,
            ),
            (
                "call_tool",
                r#"{"name":"verbatim","arguments":{"n":1.000000000000000001}}"#,
            ),
            ("call_tool", r#"{"name":"echo","arguments":"{\"a\":1}"}"#),
            ("call_tool", r#"{"name":"echo","a":1}"#),
        ];
        let turn = toolbox
            .run(&response(dialect, &calls, false))
            .await
            .unwrap();
        let found: Value = turn.calls()[0].result().unwrap().parse().unwrap();
        assert_eq!(
            (&found[0]["name"], &found[0]["inputSchema"]),
            (&json!("verbatim"), &json!({ "type": "object" }))
        );
        let expected = [
            Ok(r#"{"n":1.000000000000000001}"#.into()),
            Ok(r#"{"a":1}"#.into()),
            Err(ErrorKind::InvalidArguments),
        ];
        assert_eq!(outcomes(&turn)[1..], expected, "{dialect}");
        assert_eq!(turn.calls()[1].name(), "verbatim");
        assert!(
            dialect != Dialect::Gemini
                || json!(turn.results())[0]["parts"][1]["functionResponse"]["name"] == "call_tool"
        );
    }
    assert!(
        Toolbox::new(&registry, Dialect::OpenAi)
            .with_search(&["absent"])
            .tools()
            .is_err()
    );
}

#[tokio::test]
async fn consent_is_the_callers_to_give_by_either_route() {
    let text = response(
        Dialect::OpenAi,
        &[("wipe", "{}"), ("call_tool", r#"{"name":"wipe"}"#)],
        false,
    );
    let toolbox = Toolbox::new(&registry(), Dialect::OpenAi).with_search(&[]);
    assert_eq!(
        outcomes(&toolbox.run(&text).await.unwrap()),
        [Err(ErrorKind::Denied), Err(ErrorKind::Denied)]
    );
    let toolbox = toolbox.caller(Caller::new().approver(Decision::Approve));
    assert_eq!(
        outcomes(&toolbox.run(&text).await.unwrap()),
        [Ok("{}".into()), Ok("{}".into())]
    );
}
