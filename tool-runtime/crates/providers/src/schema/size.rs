//! The strict modes' limits on how much schema they compile.

use std::collections::HashSet;

use serde_json::Value;

use super::shapes;

/// What is too large in one rewritten schema, by OpenAI's limits.
pub(super) fn openai_excesses(schema: &Value) -> impl Iterator<Item = String> {
    let length = |value: &Value| value.as_str().map_or(0, |text| text.chars().count());
    let (mut properties, mut values, mut characters, mut long_enum) = (0, 0, 0, 0);
    for node in tool_runtime_schema::descendants(schema) {
        let names = |keyword| {
            node.get(keyword)
                .and_then(Value::as_object)
                .into_iter()
                .flatten()
        };
        let listed = node["enum"].as_array().map_or(&[][..], Vec::as_slice);
        let listed_length: usize = listed.iter().map(length).sum();
        properties += names("properties").count();
        values += listed.len();
        characters += listed_length + length(&node["const"]);
        characters += names("properties")
            .chain(names("$defs"))
            .map(|(name, _)| name.chars().count())
            .sum::<usize>();
        if listed.len() > 250 {
            long_enum = long_enum.max(listed_length);
        }
    }
    excesses([
        (properties, 5_000, "properties"),
        (depth(schema), 10, "levels of nested objects"),
        (values, 1_000, "enum values"),
        (characters, 120_000, "characters of names and enum values"),
        (
            long_enum,
            15_000,
            "characters in an enum of over 250 values",
        ),
    ])
}

/// What is too much in all the rewritten schemas of one request, by Anthropic's limits.
pub(crate) fn anthropic_excesses<'a>(
    schemas: impl Iterator<Item = &'a Value>,
) -> impl Iterator<Item = String> {
    let (mut optional, mut unions) = (0, 0);
    for node in schemas
        .flat_map(tool_runtime_schema::descendants)
        .filter_map(Value::as_object)
    {
        let required: HashSet<_> = shapes::required(node).collect();
        for (name, property) in node
            .get("properties")
            .and_then(Value::as_object)
            .into_iter()
            .flatten()
        {
            optional += usize::from(!required.contains(name.as_str()));
            unions += usize::from(property.get("anyOf").is_some());
        }
    }
    excesses([
        (optional, 24, "optional parameters"),
        (unions, 16, "parameters of several types"),
    ])
}

fn excesses<const N: usize>(counts: [(usize, usize, &str); N]) -> impl Iterator<Item = String> {
    let exceeded = counts.into_iter().filter(|(count, limit, _)| count > limit);
    exceeded.map(|(count, limit, what)| format!("{count} {what}, where the limit is {limit}"))
}

fn depth(schema: &Value) -> usize {
    let below = tool_runtime_schema::subschemas(schema)
        .map(|(_, child)| depth(child))
        .max()
        .unwrap_or(0);
    below + usize::from(schema.get("properties").is_some())
}
