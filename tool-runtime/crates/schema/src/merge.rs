//! One schema that asks for what two do.

use std::collections::HashSet;

use serde_json::{Map, Value, json};

/// Keywords that speak of a value as a whole, without constraining it.
pub const LABELS: &[&str] = &["description", "default", "examples", "deprecated", "title"];

/// Adds `other`'s demands to `schema`. Returns those that clash with one it already makes.
pub fn merge(schema: &mut Map<String, Value>, other: Map<String, Value>) -> Map<String, Value> {
    let mut clashes = Map::new();
    for (keyword, value) in other {
        match (keyword.as_str(), schema.get_mut(&keyword), value) {
            (_, None, value) => drop(schema.insert(keyword, value)),
            ("required", Some(Value::Array(ours)), Value::Array(theirs)) => {
                *ours = distinct(ours.drain(..).chain(theirs));
            }
            ("properties", Some(Value::Object(ours)), Value::Object(theirs)) => {
                for (name, theirs) in theirs {
                    match ours.get_mut(&name) {
                        Some(ours) if *ours != theirs => *ours = both(ours.take(), theirs),
                        _ => drop(ours.insert(name, theirs)),
                    }
                }
            }
            (name, Some(ours), value) if *ours == value || LABELS.contains(&name) => {}
            (_, Some(_), value) => drop(clashes.insert(keyword, value)),
        }
    }
    clashes
}

/// The values without repeats, in their order.
pub fn distinct(values: impl IntoIterator<Item = Value>) -> Vec<Value> {
    let mut seen = HashSet::new();
    values
        .into_iter()
        .filter(|value| seen.insert(value.clone()))
        .collect()
}

/// A schema for what both accept. It stays one flat list, however often it is added to.
fn both(mut ours: Value, theirs: Value) -> Value {
    match ours.get_mut("allOf") {
        Some(Value::Array(parts)) => parts.push(theirs),
        _ => ours = json!({ "allOf": [ours, theirs] }),
    }
    ours
}
