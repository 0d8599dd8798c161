//! `[schema, value, …]`: compiles the schema, checks the values, and writes it in every dialect.

#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use serde_json::Value;
use tool_runtime::providers::Dialect;
use tool_runtime::{Definition, Reading, Registry, Schema, Tool, ToolError, typescript};
use tool_runtime_fuzz::mutate_json;

fuzz_target!(|data: &[u8]| {
    if let Ok(input) = serde_json::from_slice::<Vec<Value>>(data)
        && let [schema, values @ ..] = &input[..]
        && let Ok(compiled) = Schema::new(schema)
    {
        values.iter().for_each(|value| check(&compiled, value));
        export(schema);
    }
});

fn check(schema: &Schema, value: &Value) {
    let text = value.to_string();
    let exact = schema.check(&text, Reading::Exact);
    let tolerant = schema.check(&text, Reading::Tolerant);
    if let Ok(converted) = &tolerant {
        assert_eq!(&schema.check(converted, Reading::Exact).unwrap(), converted);
    }
    match exact {
        // At the root, a string and null are envelopes for the arguments.
        Ok(_) if value.is_string() || value.is_null() => {}
        Ok(valid) => assert_eq!(tolerant.unwrap(), valid, "valid input was reinterpreted"),
        Err(error) => assert!(
            error.kind() != tool_runtime::ErrorKind::InvalidArguments || !error.issues().is_empty(),
            "refused without a reason"
        ),
    }
}

fn export(schema: &Value) {
    let definition = Definition::new("tool", "A tool.").with_input_schema(schema.clone());
    let tool = Tool::from_fn(definition, |_: Value| async { Ok::<_, ToolError>(()) });
    let Ok(registry) = Registry::builder().register(tool).build() else {
        return;
    };
    assert!(typescript::module(&registry).contains("\"tool\": {"));
    for dialect in Dialect::ALL {
        let Ok(declared) = dialect.declare(&registry) else {
            continue;
        };
        let places = [
            "/function/parameters",
            "/parameters",
            "/input_schema",
            "/parametersJsonSchema",
            "/toolSpec/inputSchema/json",
        ];
        let root = places
            .iter()
            .find_map(|place| declared[0].pointer(place))
            .unwrap();
        assert!(
            root["type"] == "object" && root["properties"].is_object(),
            "{dialect:?}: {root}"
        );
        for keyword in ["anyOf", "oneOf", "allOf", "not", "enum"] {
            assert!(root.get(keyword).is_none(), "{dialect:?}: {root}");
        }
    }
}

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate_json(data, size, max_size, seed)
});
