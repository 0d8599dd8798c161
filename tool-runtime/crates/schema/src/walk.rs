//! The schemas inside a schema.
//!
//! Conditions (`not`, `if` and the like) are left out: they describe no value that a caller sends,
//! and tightening one loosens the whole.

use serde_json::{Map, Value};

/// The keywords that hold schemas by name.
const NAMED: [&str; 4] = ["properties", "patternProperties", "$defs", "definitions"];

/// The keywords that hold one schema, or a list of them.
const UNNAMED: [&str; 8] = [
    "anyOf",
    "oneOf",
    "allOf",
    "prefixItems",
    "items",
    "contains",
    "additionalProperties",
    "propertyNames",
];

/// Both walks, which differ only in how they borrow.
macro_rules! walk {
    ($keywords:expr, $values:ident) => {
        $keywords.flat_map(|(keyword, value)| {
            let keyword = keyword.as_str();
            let children = match value {
                Value::Null | Value::Number(_) | Value::String(_) => Vec::new(),
                // It closes the object, rather than describing anything in it.
                Value::Bool(false) if keyword == "additionalProperties" => Vec::new(),
                _ if !NAMED.contains(&keyword) && !UNNAMED.contains(&keyword) => Vec::new(),
                Value::Array(listed) => listed.into_iter().collect(),
                named if NAMED.contains(&keyword) => match named {
                    Value::Object(named) => named.$values().collect(),
                    _ => Vec::new(),
                },
                single => vec![single],
            };
            children.into_iter().map(move |child| (keyword, child))
        })
    };
}

/// The schemas directly inside `schema`, each with the keyword that holds it.
pub fn subschemas(schema: &Value) -> impl Iterator<Item = (&str, &Value)> {
    walk!(schema.as_object().into_iter().flatten(), values)
}

/// As [`subschemas`], for changing them.
pub fn subschemas_mut(
    keywords: &mut Map<String, Value>,
) -> impl Iterator<Item = (&str, &mut Value)> {
    walk!(keywords.iter_mut(), values_mut)
}

/// `schema` and everything below it.
pub fn descendants(schema: &Value) -> Vec<&Value> {
    let mut found = vec![schema];
    let mut next = 0;
    while let Some(&schema) = found.get(next) {
        found.extend(subschemas(schema).map(|(_, child)| child));
        next += 1;
    }
    found
}
