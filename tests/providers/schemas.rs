use serde_json::{Value, json};
use tool_runtime::providers::{Dialect, Severity};
use tool_runtime::{Definition, Registry};

use tool_runtime_tests::registry_of;

fn with_schema(schema: Value) -> Registry {
    registry_of([Definition::new("tool", "A tool.").with_input_schema(schema)])
}

/// A registry whose one tool has the optional parameter `p`.
fn with_parameter(schema: Value) -> Registry {
    with_schema(
        json!({ "type": "object", "properties": { "p": schema }, "additionalProperties": false }),
    )
}

fn exported(dialect: Dialect, registry: &Registry) -> Value {
    let declared = dialect.declare(registry).unwrap().remove(0);
    let places = [
        "/function/parameters",
        "/parameters",
        "/input_schema",
        "/parametersJsonSchema",
        "/toolSpec/inputSchema/json",
    ];
    places
        .iter()
        .find_map(|place| declared.pointer(place))
        .unwrap()
        .clone()
}

fn parameter(dialect: Dialect, schema: Value) -> Value {
    exported(dialect, &with_parameter(schema))["properties"]["p"].take()
}

#[test]
fn openai_strict_requires_everything_and_allows_null_for_the_optional() {
    let schema = exported(
        Dialect::OpenAiStrict,
        &with_parameter(json!({ "enum": ["a"], "default": "a" })),
    );
    let p = json!({ "type": ["string", "null"], "enum": ["a", null], "description": "Default: \"a\"." });
    assert_eq!(
        schema,
        json!({ "type": "object", "properties": { "p": p }, "required": ["p"], "additionalProperties": false })
    );
}

#[test]
fn an_optional_constant_becomes_a_union_with_null() {
    let branches = json!([{ "type": "string", "const": "a" }, { "type": "null" }]);
    assert_eq!(
        parameter(Dialect::OpenAiStrict, json!({ "const": "a" })),
        json!({ "anyOf": branches })
    );
}

#[tokio::test]
async fn a_constraint_that_cannot_be_carried_is_described_reported_and_still_enforced() {
    let bounded = json!({ "type": "integer", "description": "Loops.", "minimum": 1, "maximum": 6 });
    let registry = with_parameter(bounded.clone());
    for dialect in [Dialect::AnthropicStrict, Dialect::Ollama] {
        let described =
            json!({ "type": "integer", "description": "Loops. At least 1. At most 6." });
        assert_eq!(parameter(dialect, bounded.clone()), described);
        let report = dialect.check(&registry);
        report.assert_supported();
        let found: Vec<_> = report
            .findings()
            .iter()
            .map(|found| (&*found.path, found.severity))
            .collect();
        assert_eq!(found, [("/p", Severity::Weakened); 2]);
    }
    Dialect::Gemini.check(&registry).assert_lossless();
    assert!(registry.call("tool", r#"{"p":7}"#).await.is_err());
}

#[test]
fn what_strict_mode_cannot_express_names_the_tool_and_parameter() {
    for (schema, place) in [
        (
            json!({ "type": "object", "additionalProperties": { "type": "string" } }),
            "tool /p: is a map",
        ),
        (json!({}), "tool /p: accepts any"),
        (json!({ "type": "array" }), "tool /p/*: accepts any"),
    ] {
        let registry = with_parameter(schema);
        for dialect in [
            Dialect::OpenAiStrict,
            Dialect::OpenAiResponsesStrict,
            Dialect::AnthropicStrict,
        ] {
            let error = dialect.declare(&registry).unwrap_err().to_string();
            assert!(error.contains(place), "{error}");
        }
        Dialect::OpenAi.check(&registry).assert_lossless();
    }
}

#[test]
#[should_panic(expected = "tool /p: accepts any")]
fn the_test_helper_fails_with_the_report() {
    Dialect::OpenAiStrict
        .check(&with_parameter(json!({})))
        .assert_supported();
}

#[test]
fn keywords_are_not_confused_with_properties_of_the_same_name() {
    let inner = json!({ "minimum": { "type": "string" }, "$ref": { "type": "string" }, "title": { "type": "string" } });
    let schema = json!({ "type": "object", "properties": inner, "additionalProperties": false });
    assert_eq!(parameter(Dialect::AnthropicStrict, schema.clone()), schema);
}

#[test]
fn gemini_gets_unions_for_type_lists_and_enums_for_constants() {
    assert_eq!(
        parameter(
            Dialect::Gemini,
            json!({ "type": ["string", "null"], "maxLength": 3 })
        ),
        json!({ "anyOf": [{ "type": "string", "description": "Length at most 3." }, { "type": "null" }] }),
    );
    assert_eq!(
        parameter(Dialect::Gemini, json!({ "const": "a" })),
        json!({ "type": "string", "enum": ["a"] })
    );
}

#[test]
fn recursion_is_kept_where_the_provider_takes_it() {
    let registry = with_schema(json!({
        "type": "object",
        "properties": { "p": { "$ref": "#/$defs/Tree" } },
        "required": ["p"],
        "$defs": { "Tree": {
            "type": "object",
            "properties": { "kids": { "type": "array", "items": { "$ref": "#/$defs/Tree" } } },
            "required": ["kids"],
        } },
    }));
    let strict = exported(Dialect::OpenAiStrict, &registry);
    assert_eq!(strict["properties"]["p"], json!({ "$ref": "#/$defs/Tree" }));
    assert_eq!(strict["$defs"]["Tree"]["additionalProperties"], false);
    assert_eq!(
        exported(Dialect::Gemini, &registry)["$defs"]["Tree"]["required"],
        json!([])
    );
    let error = Dialect::AnthropicStrict
        .declare(&registry)
        .unwrap_err()
        .to_string();
    assert!(error.contains("tool /p: is of a recursive type"), "{error}");
}

#[test]
fn a_union_at_the_root_becomes_a_plain_object_in_every_dialect() {
    let branch =
        |name: &str| json!({ "properties": { name: { "type": "string" } }, "required": [name] });
    let registry =
        with_schema(json!({ "type": "object", "oneOf": [branch("id"), branch("name")] }));
    for &dialect in Dialect::ALL {
        let schema = exported(dialect, &registry);
        assert!(
            schema.get("oneOf").or(schema.get("anyOf")).is_none(),
            "{dialect}"
        );
        assert_eq!(
            schema["properties"].as_object().unwrap().len(),
            2,
            "{dialect}"
        );
        assert!(
            schema["description"].as_str().unwrap().contains("oneOf"),
            "{dialect}"
        );
    }
}

#[test]
fn a_schema_that_explodes_when_written_out_is_refused() {
    let level = |n: usize| {
        let next = json!({ "$ref": format!("#/$defs/L{}", n + 1) });
        (
            format!("L{n}"),
            json!({ "type": "object", "properties": { "a": next, "b": next } }),
        )
    };
    let levels: Value = (0..40)
        .map(level)
        .chain([("L40".into(), json!({ "type": "string" }))])
        .collect();
    let registry = with_schema(
        json!({ "type": "object", "properties": { "p": { "$ref": "#/$defs/L0" } }, "$defs": levels }),
    );
    assert!(
        Dialect::Gemini
            .declare(&registry)
            .unwrap_err()
            .to_string()
            .contains("grows past")
    );
    Dialect::Anthropic.check(&registry).assert_lossless();
}

#[test]
fn limits_on_a_request_are_errors_that_say_what_to_do() {
    let many =
        |count: usize| registry_of((0..count).map(|n| Definition::new(format!("t{n}"), "A tool.")));
    assert_eq!(Dialect::OpenAi.declare(&many(128)).unwrap().len(), 128);
    let error = Dialect::OpenAi.declare(&many(129)).unwrap_err().to_string();
    assert!(
        error.contains("129 tools, where the limit is 128") && error.contains("with_search"),
        "{error}"
    );

    let properties: Value = (0..25)
        .map(|n| (format!("p{n}"), json!({ "type": "string" })))
        .collect();
    let registry = with_schema(json!({ "type": "object", "properties": properties }));
    assert!(
        Dialect::AnthropicStrict
            .declare(&registry)
            .unwrap_err()
            .to_string()
            .contains("25 optional")
    );
    let registry = with_parameter(json!({ "enum": (0..1001).collect::<Vec<_>>() }));
    assert!(
        Dialect::OpenAiStrict
            .declare(&registry)
            .unwrap_err()
            .to_string()
            .contains("enum values")
    );
}

#[test]
fn anthropic_refuses_a_parameter_name_that_others_take() {
    let registry =
        with_schema(json!({ "type": "object", "properties": { "año": { "type": "integer" } } }));
    assert!(
        Dialect::Anthropic
            .declare(&registry)
            .unwrap_err()
            .to_string()
            .contains("tool /año")
    );
    Dialect::OpenAi.check(&registry).assert_lossless();
}

#[test]
fn every_dialect_lists_properties_for_a_tool_without_parameters() {
    let registry = with_schema(json!({ "type": "object" }));
    for &dialect in Dialect::ALL {
        assert_eq!(
            exported(dialect, &registry)["properties"],
            json!({}),
            "{dialect:?}"
        );
    }
}

#[test]
fn a_parameters_doc_comment_reaches_every_dialect() {
    /// Greets someone.
    #[tool_runtime::tool]
    async fn greet(
        /// Whom to greet.
        p: String,
    ) -> String {
        p
    }
    let registry = Registry::builder().register(&GREET_TOOL).build().unwrap();
    for &dialect in Dialect::ALL {
        let schema = exported(dialect, &registry);
        assert_eq!(
            schema["properties"]["p"]["description"], "Whom to greet.",
            "{dialect:?}"
        );
    }
}

#[test]
fn declarations_do_not_depend_on_the_order_of_registration() {
    let tools = |names: [&str; 3]| registry_of(names.map(|name| Definition::new(name, "A tool.")));
    for dialect in Dialect::ALL {
        let text = |names| json!(dialect.declare(&tools(names)).unwrap()).to_string();
        assert_eq!(text(["c", "a", "b"]), text(["a", "b", "c"]));
    }
}

#[test]
fn no_dialect_gets_a_reference_to_a_part_that_was_moved() {
    let registry = with_schema(json!({
        "type": "object",
        "properties": { "b": { "$ref": "#/anyOf/0/properties/a" } },
        "anyOf": [{ "properties": { "a": { "type": "integer" } } }],
    }));
    for &dialect in Dialect::ALL {
        assert_eq!(
            exported(dialect, &registry)["properties"]["b"].get("$ref"),
            None,
            "{dialect:?}"
        );
    }
    assert!(
        Dialect::OpenAi
            .check(&registry)
            .to_string()
            .contains("#/anyOf/0")
    );
}
