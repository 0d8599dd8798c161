//! Ways to say the same thing with other keywords.

use serde_json::{Value, json};
use tool_runtime_schema::{LABELS, distinct};

use super::Schema;

pub(super) fn to_schema(value: Value) -> Schema {
    match value {
        Value::Object(schema) => schema,
        _ => Schema::new(),
    }
}

pub(super) fn take_list(schema: &mut Schema, keyword: &str) -> Option<Vec<Value>> {
    schema.get(keyword)?.as_array()?;
    schema.remove(keyword)?.as_array_mut().map(std::mem::take)
}

/// The types that a schema names. A list gives each of JSON's types at most once.
pub(super) fn types(schema: &Schema) -> Vec<&str> {
    const KNOWN: [&str; 7] = [
        "null", "boolean", "integer", "number", "string", "array", "object",
    ];
    let Some(Value::Array(listed)) = schema.get("type") else {
        return Vec::from_iter(schema.get("type").and_then(Value::as_str));
    };
    let mut types = Vec::new();
    for name in listed.iter().filter_map(Value::as_str) {
        if KNOWN.contains(&name) && !types.contains(&name) {
            types.push(name);
        }
    }
    types
}

pub(super) fn required(schema: &Schema) -> impl Iterator<Item = &str> {
    let required = schema.get("required").and_then(Value::as_array);
    required.into_iter().flatten().filter_map(Value::as_str)
}

fn push_new(list: &mut Vec<Value>, value: Value) {
    if !list.contains(&value) {
        list.push(value);
    }
}

/// A schema for any of `options`, which is not empty.
pub(super) fn union(options: impl IntoIterator<Item = Value>) -> Value {
    match <[Value; 1]>::try_from(distinct(options)) {
        Ok([only]) => only,
        Err(several) => json!({ "anyOf": several }),
    }
}

/// Removes and returns everything but the [`LABELS`] keywords.
pub(super) fn take_inner(schema: &mut Schema) -> Schema {
    let (outer, inner) = std::mem::take(schema)
        .into_iter()
        .partition(|(keyword, _)| LABELS.contains(&keyword.as_str()));
    *schema = outer;
    inner
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

/// States the type that the other keywords imply, and unwraps a list of one type.
pub(super) fn state_type(schema: &mut Schema) {
    let mut stated = types(schema);
    if stated.is_empty() {
        let listed = schema
            .get("enum")
            .and_then(Value::as_array)
            .into_iter()
            .flatten();
        stated.extend(
            listed
                .chain(schema.get("const"))
                .map(|value| -> &str { type_of(value) }),
        );
        stated.extend(schema.get("properties").map(|_| "object"));
        stated.extend(
            schema
                .get("items")
                .or(schema.get("prefixItems"))
                .map(|_| "array"),
        );
        stated.sort_unstable();
        stated.dedup();
    }
    let stated = match stated[..] {
        [] => return,
        [only] => json!(only),
        _ => json!(stated),
    };
    schema.insert("type".into(), stated);
}

fn applies_to(keyword: &str, kind: &str) -> bool {
    match keyword {
        "properties"
        | "required"
        | "additionalProperties"
        | "patternProperties"
        | "propertyNames"
        | "minProperties"
        | "maxProperties" => kind == "object",
        "items" | "prefixItems" | "minItems" | "maxItems" | "uniqueItems" => kind == "array",
        "minLength" | "maxLength" | "pattern" | "format" => kind == "string",
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" | "multipleOf" => {
            kind == "number" || kind == "integer"
        }
        _ => kind != "null",
    }
}

/// Rewrites a list of types as an `anyOf` with one branch for each.
pub(super) fn split_types(schema: &mut Schema) {
    if types(schema).len() < 2 {
        return;
    }
    let inner = take_inner(schema);
    let listed = inner.get("enum").and_then(Value::as_array);
    let branches = types(&inner).into_iter().filter_map(|kind| {
        let mut branch = inner.clone();
        branch.retain(|keyword, _| applies_to(keyword, kind));
        branch.insert("type".into(), kind.into());
        if let Some(listed) = listed {
            let fits =
                |value: &&Value| type_of(value) == kind || kind == "number" && value.is_number();
            let fitting: Vec<_> = listed.iter().filter(fits).collect();
            fitting.first()?;
            branch
                .entry("enum")
                .and_modify(|values| *values = json!(fitting));
        }
        Some(Value::Object(branch))
    });
    schema.insert("anyOf".into(), branches.collect());
}

/// Makes a rewritten schema accept `null` as well.
pub(super) fn allow_null(schema: &mut Schema) {
    let nothing = json!({ "type": "null" });
    if let Some(Value::Array(branches)) = schema.get_mut("anyOf") {
        return push_new(branches, nothing);
    }
    if schema.contains_key("const") || schema.contains_key("$ref") {
        let inner = take_inner(schema);
        schema.insert("anyOf".into(), json!([inner, nothing]));
        return;
    }
    let mut kinds = types(schema);
    if !kinds.contains(&"null") {
        kinds.push("null");
        schema.insert("type".into(), json!(kinds));
    }
    if let Some(Value::Array(values)) = schema.get_mut("enum") {
        push_new(values, Value::Null);
    }
}
