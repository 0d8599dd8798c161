//! Makes a valid 2020-12 schema of one from an older draft, from OpenAPI, or written by hand.

use std::collections::HashSet;
use std::fmt::{self, Display};

use serde_json::{Map, Number, Value, json};

use crate::SchemaError;
use crate::merge::distinct;
use crate::types::Types;
use crate::wording::pointer_segment;

type Schema = Map<String, Value>;

/// Rewrites a schema in place, keeping its keys in order. Returns the parts that had no clear
/// meaning and were left out.
pub fn upgrade(schema: &mut Value) -> Vec<SchemaError> {
    let mut dropped = Vec::new();
    subschema(schema, &"", &mut dropped);
    dropped
}

fn subschema(schema: &mut Value, path: &dyn Display, dropped: &mut Vec<SchemaError>) {
    match schema {
        Value::Bool(_) => {}
        Value::Object(keywords) => {
            let is_old = keywords.iter().any(is_old_spelling);
            if is_old {
                respell(keywords);
            }
            gather_required(keywords);
            keywords.retain(|name, value| keep(name, value, path, dropped));
            if is_old {
                allow_null(keywords);
            }
        }
        other => {
            let named = other.as_str().and_then(type_name);
            if named.is_none() && !other.is_null() {
                let message = "a schema must be an object or a boolean".into();
                let path = path.to_string();
                dropped.push(SchemaError { path, message });
            }
            *other = named.map_or(json!({}), |name| json!({ "type": name }));
        }
    }
}

/// Whether [`respell`] or [`allow_null`] has work to do. One pass is quicker than their lookups.
fn is_old_spelling((name, value): (&String, &Value)) -> bool {
    match name.as_str() {
        "exclusiveMinimum" | "exclusiveMaximum" => value.is_boolean(),
        "items" => value.is_array(),
        name => matches!(
            name,
            "divisibleBy" | "example" | "dependencies" | "nullable"
        ),
    }
}

/// Trades the keywords whose name or place has changed for today's.
fn respell(schema: &mut Schema) {
    for (flag, bound) in [
        ("exclusiveMinimum", "minimum"),
        ("exclusiveMaximum", "maximum"),
    ] {
        if let Some(is_exclusive) = schema.get(flag).and_then(Value::as_bool) {
            let bound = is_exclusive.then(|| schema.shift_remove(bound));
            schema[flag] = bound.flatten().unwrap_or_default();
        }
    }
    if schema.get("items").is_some_and(Value::is_array) {
        rename(schema, "items", "prefixItems");
        rename(schema, "additionalItems", "items");
    }
    rename(schema, "divisibleBy", "multipleOf");
    if let Some(example) = schema.shift_remove("example") {
        schema.entry("examples").or_insert(json!([example]));
    }
    if let Some(Value::Object(dependencies)) = schema.shift_remove("dependencies") {
        for (key, needs) in dependencies {
            let keyword = match needs {
                Value::Array(_) | Value::String(_) => "dependentRequired",
                _ => "dependentSchemas",
            };
            if let Value::Object(all) = schema.entry(keyword).or_insert(json!({})) {
                all.insert(key, needs);
            }
        }
    }
}

/// Draft 3 marks each required property in its own schema.
fn gather_required(schema: &mut Schema) {
    let properties = schema.get("properties").and_then(Value::as_object);
    let marked = properties.into_iter().flatten();
    let marked = marked.filter(|(_, property)| property["required"] == true);
    let marked: Vec<_> = marked.map(|(name, _)| json!(name)).collect();
    if !marked.is_empty() {
        let required = schema.entry("required").or_insert(Value::Null);
        let listed = keys(required).unwrap_or_default();
        *required = listed.into_iter().chain(marked).collect();
    }
}

fn rename(schema: &mut Schema, old: &str, new: &str) {
    if schema.contains_key(old) && !schema.contains_key(new) {
        let renamed = |(name, value)| (if name == old { new.into() } else { name }, value);
        *schema = std::mem::take(schema).into_iter().map(renamed).collect();
    }
}

/// Brings a keyword's value into the shape that it must have, and says whether the keyword stays.
fn keep(
    name: &str,
    value: &mut Value,
    parent: &dyn Display,
    dropped: &mut Vec<SchemaError>,
) -> bool {
    let says_nothing = match (name, &*value) {
        ("const" | "default", _) => false,
        (_, Value::Null) | ("id" | "additionalItems", _) | ("required", Value::Bool(_)) => true,
        ("$schema", draft) => !draft.as_str().is_some_and(|uri| uri.contains("2020-12")),
        ("$id", Value::String(uri)) => uri.trim_end_matches('#').contains('#'),
        ("type", types) => listed(types).iter().any(|name| name == "any"),
        _ => false,
    };
    if says_nothing {
        return false;
    }
    let path = fmt::from_fn(|f| write!(f, "{parent}/{name}"));
    let is_valid = match name {
        "properties" | "patternProperties" | "dependentSchemas" | "$defs" | "definitions" => {
            // PHP writes an empty map as an empty list.
            if value.as_array().is_some_and(Vec::is_empty) {
                *value = json!({});
            }
            for (key, inner) in value.as_object_mut().into_iter().flatten() {
                let path = fmt::from_fn(|f| write!(f, "{path}/{}", pointer_segment(key)));
                subschema(inner, &path, dropped);
            }
            value.is_object()
        }
        "allOf" | "anyOf" | "oneOf" | "prefixItems" => {
            for (index, inner) in value.as_array_mut().into_iter().flatten().enumerate() {
                subschema(inner, &format_args!("{path}/{index}"), dropped);
            }
            value.as_array().is_some_and(|all| !all.is_empty())
        }
        "items"
        | "contains"
        | "additionalProperties"
        | "propertyNames"
        | "not"
        | "if"
        | "then"
        | "else"
        | "unevaluatedItems"
        | "unevaluatedProperties"
        | "contentSchema" => {
            subschema(value, &path, dropped);
            true
        }
        "dependentRequired" => value.as_object_mut().is_some_and(|all| {
            all.values_mut()
                .all(|needs| replace(needs, |needs| Some(keys(needs)?.into())))
        }),
        "required" if is_set_of_keys(value) => true,
        "required" => replace(value, |value| Some(keys(value)?.into())),
        "type"
            if value
                .as_str()
                .is_some_and(|name| Types::named(name).is_some()) =>
        {
            true
        }
        "type" => replace(value, types),
        "$ref" => replace(value, |to| Some(retarget(to.as_str()?).into())),
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" => {
            replace(value, |value| number(value, |_| true))
        }
        "multipleOf" => replace(value, |value| number(value, |step| step > 0.0)),
        "minLength" | "maxLength" | "minItems" | "maxItems" | "minProperties" | "maxProperties"
        | "minContains" | "maxContains" => replace(value, |value| {
            number(value, |n| n >= 0.0 && n.fract() == 0.0)
        }),
        "uniqueItems" | "deprecated" | "readOnly" | "writeOnly" => value.is_boolean(),
        "enum" => value.is_array(),
        "examples" => value.is_array() || replace(value, |only| Some(json!([only]))),
        "title" | "description" | "pattern" | "format" | "$id" | "$anchor" | "$comment"
        | "contentEncoding" | "contentMediaType" => value.is_string(),
        _ => true,
    };
    if !is_valid {
        let (path, message) = (
            path.to_string(),
            format!("`{name}` is not valid, and is left out"),
        );
        dropped.push(SchemaError { path, message });
    }
    is_valid
}

fn replace(value: &mut Value, read: impl FnOnce(&Value) -> Option<Value>) -> bool {
    read(value).map(|valid| *value = valid).is_some()
}

/// A list's items, or a value that stands for a list of one.
fn listed(value: &Value) -> &[Value] {
    value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn is_set_of_keys(value: &Value) -> bool {
    let mut seen = HashSet::new();
    let is_new = |key| Value::as_str(key).is_some_and(|key| seen.insert(key));
    value.as_array().is_some_and(|keys| keys.iter().all(is_new))
}

fn keys(value: &Value) -> Option<Vec<Value>> {
    let keys = listed(value);
    (keys.iter().all(Value::is_string)).then(|| distinct(keys.iter().cloned()))
}

fn number(value: &Value, is_allowed: fn(f64) -> bool) -> Option<Value> {
    let number: Number = match value {
        Value::String(text) => text.parse().ok()?,
        _ => value.as_number()?.clone(),
    };
    is_allowed(number.as_f64()?).then(|| number.into())
}

fn types(value: &Value) -> Option<Value> {
    let name = |name: &Value| match name {
        Value::Null => Some(json!("null")),
        _ => Some(type_name(name.as_str()?)?.into()),
    };
    match value {
        Value::Array(names) if !names.is_empty() => {
            let names: Vec<_> = names.iter().map(name).collect::<Option<_>>()?;
            Some(distinct(names).into())
        }
        _ => name(value),
    }
}

/// JSON's name for a type, from its own or a programming language's, in any letter case.
fn type_name(name: &str) -> Option<&'static str> {
    Some(match &*name.to_ascii_lowercase() {
        "string" | "str" => "string",
        "integer" | "int" | "long" => "integer",
        "number" | "float" | "double" => "number",
        "boolean" | "bool" => "boolean",
        "array" | "list" | "tuple" => "array",
        "object" | "dict" | "map" => "object",
        "null" | "none" => "null",
        _ => return None,
    })
}

/// Follows a reference into a tuple, whose items have moved.
fn retarget(reference: &str) -> String {
    let mut segments: Vec<_> = reference.split('/').collect();
    for index in 1..segments.len() {
        if segments[index - 1] == "items" && segments[index].parse::<usize>().is_ok() {
            segments[index - 1] = "prefixItems";
        }
    }
    segments.join("/")
}

/// Spells out OpenAPI's `nullable`.
fn allow_null(schema: &mut Schema) {
    if schema.shift_remove("nullable") != Some(Value::Bool(true)) {
        return;
    }
    for (keyword, null) in [
        ("type", json!("null")),
        ("enum", Value::Null),
        ("anyOf", json!({ "type": "null" })),
    ] {
        if let Some(value) = schema.get_mut(keyword)
            && !listed(value).contains(&null)
        {
            *value = listed(value).iter().cloned().chain([null]).collect();
        }
    }
}
