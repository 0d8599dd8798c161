//! Schemas and values built to exhaust the stack, the memory or the clock. A regression here
//! shows as a crash, or as a test that takes hours.

use serde_json::{Value, json};
use tool_runtime::{Definition, Limits, Reading, Registry, Schema, Tool, ToolError};

fn registry(schema: Value, nesting: usize) -> Registry {
    let definition = Definition::new("echo", "Returns its arguments.").with_input_schema(schema);
    let echo = Tool::from_fn(definition, |value: Value| async {
        Ok::<_, ToolError>(value)
    });
    let limits = Limits {
        nesting,
        ..Limits::default()
    };
    Registry::builder()
        .register(echo)
        .limits(limits)
        .build()
        .unwrap()
}

/// `depth` objects around `leaf`.
fn chain(depth: usize, leaf: &str) -> String {
    format!("{}{leaf}{}", r#"{"next":"#.repeat(depth), "}".repeat(depth))
}

/// A linked list with this many unions to pass at each link.
fn list_behind_unions(unions: usize) -> Value {
    let wrap = |inner, _| json!({ "anyOf": [inner, { "type": "object", "required": ["other"] }] });
    let next = (0..unions).fold(json!({ "$ref": "#" }), wrap);
    json!({ "type": "object", "properties": { "next": next, "end": { "type": "integer" } } })
}

/// Trying both branches at every level would take 2^60 steps.
#[test]
fn recursive_unions_do_not_take_exponential_time() {
    let branch = |key| json!({ "type": "object", "properties": { "next": { "$ref": "#" } }, "required": [key] });
    let schema =
        Schema::new(&json!({ "anyOf": [branch("a"), branch("b"), { "type": "integer" }] }))
            .unwrap();
    let chain = |end| chain(60, end).replace('}', r#","b":0}"#);
    assert_eq!(
        schema.check(chain("\"1\""), Reading::Tolerant).unwrap(),
        chain("1")
    );
    assert!(schema.check(chain("true"), Reading::Tolerant).is_err());
}

/// Each half undoes the other's conversion, so that no answer could be reused.
#[test]
fn conversions_that_undo_each_other_do_not_take_exponential_time() {
    let half =
        |letter| json!({ "properties": { "next": { "$ref": "#" }, "end": { "const": letter } } });
    let schema = Schema::new(&json!({ "allOf": [half("a"), half("A")] })).unwrap();
    assert!(
        schema
            .check(chain(60, r#"{"end":"a"}"#), Reading::Tolerant)
            .is_err()
    );
}

// Tests run on threads of 2 MiB, as tokio's workers do.
#[tokio::test]
async fn the_deepest_arguments_fit_the_stack() {
    for (unions, depth) in [(0, 256), (1, 192), (5, 64)] {
        let registry = registry(list_behind_unions(unions), depth);
        let output = registry
            .call("echo", chain(depth - 1, r#"{"end":"1"}"#))
            .await;
        assert_eq!(output.unwrap().json(), chain(depth - 1, r#"{"end":1}"#));
    }
}

#[tokio::test]
async fn unions_times_nesting_cannot_overflow_the_stack() {
    for depth in [64, 256] {
        let registry = registry(list_behind_unions(15), depth);
        let error = registry
            .call("echo", chain(depth - 1, "{}"))
            .await
            .unwrap_err();
        assert!(error.to_string().contains("nested too deeply"), "{error}");
    }
}

#[test]
fn many_spellings_of_a_key_take_linear_time() {
    let schema = Schema::new(&json!({ "required": ["abcdefghijklmnopqr"] })).unwrap();
    let spelling = |bits: u32| -> String {
        let letters = ('a'..='r').enumerate();
        letters
            .map(|(at, c)| {
                if bits >> at & 1 == 1 {
                    c.to_ascii_uppercase()
                } else {
                    c
                }
            })
            .collect()
    };
    let members: Vec<_> = (0..100_000)
        .rev()
        .map(|bits| format!("{:?}:0", spelling(bits)))
        .collect();
    let object = format!("{{{}}}", members.join(","));
    assert!(schema.check(&object, Reading::Tolerant).unwrap() == object);
}

#[test]
fn strings_inside_strings_are_not_copied_without_end() {
    let schema = Schema::new(&list_behind_unions(0)).unwrap();
    // Spelled like this, an escape grows by a few bytes at each level where it would double.
    let wrap = |inner: String, _| {
        let escaped = inner.replace('\\', r"\u005c").replace('"', r"\u0022");
        format!(r#"{{"next":"{escaped}"}}"#)
    };
    let payload = json!({ "text": "a".repeat(100_000) }).to_string();
    let wrapped = |times| (0..times).fold(payload.clone(), wrap);
    assert!(schema.check(wrapped(4), Reading::Tolerant).unwrap() == chain(4, &payload));
    let error = schema
        .check(wrapped(20), Reading::Tolerant)
        .map(drop)
        .unwrap_err();
    assert!(
        error.to_string().contains("too many conversions"),
        "{error}"
    );
}

#[test]
fn a_schemas_patterns_share_one_limit_on_their_size() {
    let large = json!({ "pattern": "^(a{500}){200}$" });
    assert!(Schema::new(&large).is_ok());
    let error = Schema::new(&json!({ "allOf": vec![large; 1_000] }))
        .map(drop)
        .unwrap_err();
    assert!(error.to_string().contains("patterns take more than"));
}
