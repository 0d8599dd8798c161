//! The schemas that Rust types are published as.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tool_runtime::Definition;

use tool_runtime_tests::{echo, paths};

fn schema_of<T: JsonSchema>() -> Value {
    Definition::new("t", "T.").with_input::<T>().input_schema
}

#[test]
fn numbers_have_ranges_up_to_32_bits_and_no_rust_formats() {
    assert_eq!(
        schema_of::<u32>(),
        json!({ "type": "integer", "minimum": 0, "maximum": u32::MAX })
    );
    assert_eq!(
        schema_of::<u64>(),
        json!({ "type": "integer", "minimum": 0 })
    );
    assert_eq!(schema_of::<i64>(), json!({ "type": "integer" }));
    assert_eq!(schema_of::<f32>(), json!({ "type": "number" }));
}

#[test]
fn loose_values_are_never_boolean_schemas() {
    assert_eq!(
        schema_of::<Vec<Value>>(),
        json!({ "type": "array", "items": {} })
    );
    assert_eq!(
        schema_of::<BTreeMap<String, Value>>(),
        json!({ "type": "object", "properties": {}, "additionalProperties": {} })
    );
}

#[test]
fn a_documented_enum_is_flat_and_keeps_its_words() {
    /// How fast.
    #[derive(Serialize, JsonSchema)]
    enum Speed {
        /// By tomorrow.
        Fast,
        Slow,
    }
    let schema = schema_of::<Speed>();
    assert_eq!(schema["description"], "How fast.\n- \"Fast\": By tomorrow.");
    assert_eq!(schema["enum"], json!([Speed::Slow, Speed::Fast]));
    assert_eq!(
        schema_of::<Option<Speed>>()["enum"],
        json!(["Slow", "Fast", null])
    );
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(tag = "op", rename_all = "snake_case")]
enum Expression {
    Number { value: i32 },
    Add(Operands),
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Operands {
    left: Box<Expression>,
    right: Box<Expression>,
}

#[tokio::test]
async fn recursive_types_refer_to_the_root_and_stay_closed() {
    let registry = echo::<Operands>().build().unwrap();
    let number = json!({ "op": "number", "value": 1 });
    let sum = json!({ "op": "add", "left": number, "right": number });
    let mut tree =
        json!({ "left": { "op": "add", "left": sum, "right": number }, "right": number });
    assert_eq!(
        registry
            .call("echo", &tree)
            .await
            .unwrap()
            .parse::<Value>()
            .unwrap(),
        tree
    );

    tree["left"]["left"]["right"]["extra"] = true.into();
    assert_eq!(
        paths(&registry.call("echo", tree).await.unwrap_err()),
        ["/left/left/right/extra"]
    );
    assert!(!schema_of::<Operands>().to_string().contains("oneOf"));
}

#[tokio::test]
async fn flattened_enums_become_closed_alternatives() {
    #[derive(Serialize, Deserialize, JsonSchema)]
    struct Request {
        parcel: Option<Parcel>,
    }
    #[derive(Serialize, Deserialize, JsonSchema)]
    struct Parcel {
        id: u8,
        #[serde(flatten)]
        route: Route,
        #[serde(flatten)]
        size: Size,
    }
    #[derive(Serialize, Deserialize, JsonSchema)]
    #[serde(tag = "by")]
    enum Route {
        Air { flight: u8 },
        Road,
    }
    #[derive(Serialize, Deserialize, JsonSchema)]
    enum Size {
        Grams(u8),
        Litres(u8),
    }
    let registry = echo::<Request>().build().unwrap();
    let mut request = json!({ "parcel": { "id": 1, "by": "Air", "flight": 2, "Grams": 3 } });
    assert_eq!(
        registry
            .call("echo", &request)
            .await
            .unwrap()
            .parse::<Value>()
            .unwrap(),
        request
    );
    assert!(registry.call("echo", r#"{"parcel":null}"#).await.is_ok());

    request["parcel"]["by"] = "Road".into();
    assert!(registry.call("echo", request).await.is_err());
}

#[test]
fn a_mistake_in_the_commonest_keywords_is_found_before_the_first_call() {
    for faulty in [
        json!({ "type": "text" }),
        json!({ "type": ["string", 1] }),
        json!({ "minimum": "1" }),
        json!({ "maxLength": -1 }),
        json!({ "minItems": 0.5 }),
        json!({ "enum": "a" }),
        json!({ "format": 1 }),
        json!({ "required": [1] }),
        json!({ "properties": [] }),
        json!({ "items": [{}] }),
        json!({ "additionalProperties": { "pattern": "(" } }),
        json!({ "maximun": 1 }),
        json!(1),
    ] {
        let schema = json!({ "type": "object", "properties": { "value": faulty } });
        let definition = tool_runtime::Definition::new("faulty", "Has a mistake.");
        let run = async |_: serde_json::Value| Ok::<_, tool_runtime::ToolError>(0);
        let tool = tool_runtime::Tool::from_fn(definition.with_input_schema(schema), run);
        let error = tool_runtime::Registry::builder()
            .register(tool)
            .build()
            .unwrap_err();
        assert!(error.to_string().contains("/properties/value"), "{error}");
    }
}
