//! Small schemas that stand for vast ones, as an imported server could send, and vast turns. A regression here
//! shows as a crash, or as a test that takes hours.

use serde_json::{Value, json};
use tool_runtime::providers::{Dialect, Toolbox};
use tool_runtime::{Definition, ErrorKind, Registry, typescript};

use tool_runtime_tests::registry_of;

fn with(parameter: Value, definitions: Value) -> Registry {
    let schema =
        json!({ "type": "object", "properties": { "p": parameter }, "$defs": definitions });
    registry_of([Definition::new("tool", "A tool.").with_input_schema(schema)])
}

fn reference(n: usize) -> Value {
    json!({ "$ref": format!("#/$defs/D{n}") })
}

fn numbered(count: usize, schema: impl Fn(usize) -> Value) -> Value {
    (0..count).map(|n| (format!("D{n}"), schema(n))).collect()
}

#[track_caller]
fn assert_too_large(dialect: Dialect, registry: &Registry) {
    let error = dialect.declare(registry).map(drop).unwrap_err().to_string();
    assert!(error.contains("grows past"), "{error}");
}

#[test]
fn a_long_ring_of_references_is_followed_without_recursion() {
    let link =
        |n| json!({ "type": "object", "properties": { "next": reference((n + 1) % 5_000) } });
    let registry = with(reference(0), numbered(5_000, link));
    assert_eq!(
        typescript::module(&registry).matches("\ntype D_").count(),
        5_000
    );
    assert_too_large(Dialect::Gemini, &registry);
}

#[test]
fn a_type_listed_twice_is_written_once() {
    let wrap = |inner, _| json!({ "type": ["array", "array"], "items": inner });
    let registry = with((0..40).fold(json!({ "type": "null" }), wrap), json!({}));
    let expected = format!("{}null{};", "Array<".repeat(40), ">".repeat(40));
    assert!(typescript::module(&registry).contains(&expected));
    Dialect::Gemini.check(&registry).assert_lossless();
}

#[test]
fn copies_of_a_large_definition_are_bounded() {
    let large = numbered(
        1,
        |_| json!({ "type": "string", "description": "a".repeat(1 << 20) }),
    );
    let copies = json!({ "type": "object", "properties": numbered(5_000, |_| reference(0)) });
    assert_too_large(Dialect::Gemini, &with(copies, large));
}

#[test]
fn copies_of_what_branches_share_are_bounded() {
    let branches: Value = (0..5_000).map(|n| json!({ "minLength": n })).collect();
    let union = json!({ "anyOf": branches, "const": "a".repeat(1 << 20) });
    assert_too_large(Dialect::Gemini, &with(union, json!({})));
}

#[test]
fn copies_of_a_roots_parts_are_bounded() {
    let large = json!({ "properties": { "p": { "description": "a".repeat(1 << 20) } } });
    let schema =
        json!({ "type": "object", "anyOf": vec![reference(0); 5_000], "$defs": { "D0": large } });
    let registry = registry_of([Definition::new("tool", "A tool.").with_input_schema(schema)]);
    assert_too_large(Dialect::OpenAi, &registry);
}

#[test]
fn many_parts_that_speak_of_one_property_stay_flat() {
    let part = |n| json!({ "properties": { "x": { "type": "string", "title": format!("{n}") } } });
    let parts: Value = (0..3_000).map(part).collect();
    Dialect::Gemini
        .check(&with(json!({ "allOf": parts }), json!({})))
        .assert_lossless();
}

#[tokio::test]
async fn a_turns_calls_are_held_to_the_limits() {
    let registry = with(json!({}), json!({}));
    let nested = |depth| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
    let response = |p: &str| {
        let call = format!(r#"{{"function":{{"name":"tool","arguments":{{"p":{p}}}}}}}"#);
        format!(r#"{{"role":"assistant","tool_calls":[{call}]}}"#)
    };
    for dialect in [Dialect::OpenAi, Dialect::OpenAiStrict] {
        let toolbox = Toolbox::new(&registry, dialect);
        for p in [
            nested(64),
            nested(250),
            format!(r#""{}""#, "a".repeat(16 << 20)),
        ] {
            let turn = toolbox.run(&response(&p)).await.unwrap();
            let error = turn.calls()[0].result().map(drop).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::LimitExceeded);
        }
        assert!(toolbox.run(&response(&nested(1_000_000))).await.is_err());
    }
}

#[tokio::test]
async fn a_turn_of_very_many_calls_answers_each() {
    let call = json!({ "function": { "name": "tool", "arguments": "{}" } });
    let response = json!({ "role": "assistant", "tool_calls": vec![call; 20_000] });
    let toolbox = Toolbox::new(&with(json!({}), json!({})), Dialect::OpenAi);
    let turn = toolbox.run_parsed(&response).await.unwrap();
    assert_eq!(turn.results().len(), 20_000);
}
