//! Other servers' schemas, of any draft or none.

use serde_json::{Value, json};
use tool_runtime::providers::Dialect;
use tool_runtime::{
    Arguments, Definition, Handler, Output, Registry, Tool, ToolContext, ToolError,
};

struct Elsewhere;

impl Handler for Elsewhere {
    async fn call(&self, _: Arguments<'_>, _: &mut ToolContext) -> Result<Output, ToolError> {
        Ok(Output::text("done"))
    }
}

fn with_parameter(schema: &Value) -> Definition {
    let schema = json!({ "type": "object", "properties": { "p": schema } });
    Definition::new("tool", "A tool.").with_input_schema(schema)
}

fn remote(schema: &Value) -> Tool {
    Tool::remote(with_parameter(schema), "elsewhere", Elsewhere).unwrap()
}

#[test]
fn older_keywords_become_todays_in_the_same_order() {
    for (old, new) in [
        (
            r#"{"minimum":0,"exclusiveMinimum":true,"maximum":9,"exclusiveMaximum":false}"#,
            r#"{"exclusiveMinimum":0,"maximum":9}"#,
        ),
        (
            r#"{"properties":{"z":{"required":true},"a":{"type":"any","required":false}},"required":null}"#,
            r#"{"properties":{"z":{},"a":{}},"required":["z"]}"#,
        ),
        (
            r##"{"items":[{"type":"INT"},{"$ref":"#/properties/p/items/0"}],"additionalItems":false}"##,
            r##"{"prefixItems":[{"type":"integer"},{"$ref":"#/properties/p/prefixItems/0"}],"items":false}"##,
        ),
        (
            r#"{"dependencies":{"a":["b"],"c":{"required":"d"}}}"#,
            r#"{"dependentRequired":{"a":["b"]},"dependentSchemas":{"c":{"required":["d"]}}}"#,
        ),
        (
            r#"{"type":"string","nullable":true,"enum":["a"],"example":"a"}"#,
            r#"{"type":["string","null"],"enum":["a",null],"examples":["a"]}"#,
        ),
        (
            r##"{"$schema":"http://json-schema.org/draft-04/schema#","id":"p","$id":"#/p","maxLength":"5","properties":[]}"##,
            r#"{"maxLength":5,"properties":{}}"#,
        ),
        (
            r#"{"properties":{"id":"string","required":{"default":null},"nullable":{"const":{"id":1}}}}"#,
            r#"{"properties":{"id":{"type":"string"},"required":{"default":null},"nullable":{"const":{"id":1}}}}"#,
        ),
    ] {
        let tool = remote(&old.parse().unwrap());
        let definition = tool.definition();
        assert_eq!(definition.input_schema["properties"]["p"].to_string(), new);
        assert_eq!(definition.unchecked, [""; 0], "{old}");
    }
}

#[test]
fn any_value_for_any_keyword_gives_a_valid_schema() {
    let keywords = "type enum const required properties patternProperties additionalProperties items \
        prefixItems additionalItems contains anyOf oneOf allOf not if minimum exclusiveMaximum multipleOf \
        minLength maxItems uniqueItems pattern format description title examples deprecated dependencies \
        dependentRequired $defs definitions $ref $id $schema nullable divisibleBy";
    let values =
        json!([null, true, -1, 0.5, "x", [], ["x", "x"], [1], {}, { "x": 1 }, { "x": [1] }]);
    for keyword in keywords.split_whitespace() {
        for value in values.as_array().unwrap() {
            let tool = remote(&json!({ keyword: value }));
            let schema = &tool.definition().input_schema;
            assert!(jsonschema::draft202012::meta::is_valid(schema), "{schema}");
        }
    }
    let tool = remote(&json!({ "type": "file" }));
    assert!(tool.definition().unchecked[0].contains("/properties/p/type"));
}

#[test]
fn check_does_not_call_an_invalid_schema_whole() {
    let registry = tool_runtime_tests::registry_of([with_parameter(&json!({ "description": 5 }))]);
    let report = Dialect::Anthropic.check(&registry).to_string();
    assert!(report.contains("`description` is not valid"), "{report}");
    let declared = Dialect::Anthropic.declare(&registry).unwrap();
    assert_eq!(declared[0]["input_schema"]["properties"]["p"], json!({}));
}

#[test]
fn a_pattern_that_openai_cannot_compile_moves_into_the_description() {
    for (pattern, is_kept) in [
        ("^(?!x)a+$", false),
        (r"^\p{L}+$", false),
        ("^(?:a|b)$", true),
    ] {
        let tool = remote(&json!({ "type": "array", "items": { "pattern": pattern } }));
        let registry = Registry::builder().register(tool).build().unwrap();
        let declared = Dialect::OpenAi.declare(&registry).unwrap();
        let items = &declared[0]["function"]["parameters"]["properties"]["p"]["items"];
        assert_eq!(items["pattern"] == pattern, is_kept, "{items}");
        let described = items["description"].as_str().unwrap_or_default();
        assert_eq!(described.contains(pattern), !is_kept);
        let report = Dialect::OpenAiResponses.check(&registry).to_string();
        assert_eq!(report.contains("/p/*"), !is_kept, "{report}");
    }
}
