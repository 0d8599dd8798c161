//! A model writes arguments in the order of the schema, so every export keeps the declared one.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tool_runtime::providers::Dialect;
use tool_runtime::{Definition, Registry, tool, typescript};

use tool_runtime_tests::registry_of;

#[derive(Serialize, Deserialize, JsonSchema)]
struct Nested {
    p7: bool,
    #[serde(flatten)]
    choice: Choice,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(tag = "p6")]
enum Choice {
    Only { p5: bool },
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Flat {
    p4: bool,
    p3: Option<bool>,
}

/// Takes its parameters against the alphabet.
#[tool]
async fn annotated(p9: bool, p8: Vec<Nested>, #[arg(flatten)] flat: Flat, p2: bool) -> bool {
    p9 && p8.is_empty() && flat.p4 && p2
}

/// Asserts that each export declares `p9` down to `p2`, in that order.
fn assert_descending(registry: &Registry) {
    let declared = Dialect::ALL.iter().map(|dialect| {
        let declarations = json!(dialect.declare(registry).unwrap());
        (dialect.name(), declarations.to_string())
    });
    let others = [
        ("typescript", typescript::module(registry)),
        (
            "listing",
            json!(registry.list()[0].definition()).to_string(),
        ),
    ];
    for (export, text) in declared.chain(others) {
        let places = (2..=9).rev().map(|number| {
            let found = [":", "?:"].map(|mark| text.find(&format!("\"p{number}\"{mark}")));
            found.into_iter().flatten().min().unwrap()
        });
        assert!(places.is_sorted(), "{export}: {text}");
    }
}

#[test]
fn parameters_and_nested_fields_keep_their_declared_order() {
    assert_descending(
        &Registry::builder()
            .register(&ANNOTATED_TOOL)
            .build()
            .unwrap(),
    );
}

#[test]
fn a_written_schema_keeps_its_order_through_merges() {
    let flag = json!({ "type": "boolean" });
    let schema = json!({
        "type": "object",
        "properties": { "p9": flag, "p8": flag, "p7": flag },
        "allOf": [{ "properties": { "p9": { "const": true }, "p6": flag } }],
        "anyOf": [
            { "properties": { "p5": flag, "p4": flag } },
            { "properties": { "p3": flag, "p2": flag } },
        ],
    });
    let definition = Definition::new("written", "Has alternatives.").with_input_schema(schema);
    assert_descending(&registry_of([definition]));
}
