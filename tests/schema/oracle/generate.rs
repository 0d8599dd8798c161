//! Random schemas and values, drawn from a small vocabulary so that they often meet.

use fastrand::Rng;
use serde_json::{Map, Value, json};

const KEYS: [&str; 4] = ["a", "b", "a_b", "aB"];
const TYPES: [&str; 7] = [
    "null", "boolean", "integer", "number", "string", "array", "object",
];
const STRINGS: [&str; 10] = [
    "",
    "a",
    "A",
    "ab",
    "1",
    "2.5",
    "true",
    "null",
    "[1]",
    "é😀 and more",
];

pub fn pick<T: Copy>(rng: &mut Rng, options: &[T]) -> T {
    options[rng.usize(..options.len())]
}

fn several<T, C: FromIterator<T>>(rng: &mut Rng, least: usize, one: impl Fn(&mut Rng) -> T) -> C {
    (0..rng.usize(least..4)).map(|_| one(rng)).collect()
}

fn number(rng: &mut Rng) -> Value {
    match rng.u8(..3) {
        0 => json!(f64::from(rng.i8(-6..12)) / 2.0),
        _ => json!(rng.i8(-3..6)),
    }
}

pub fn text(rng: &mut Rng, longest: usize, alphabet: &[char]) -> String {
    let length = rng.usize(..=longest);
    (0..length).map(|_| pick(rng, alphabet)).collect()
}

pub fn value(rng: &mut Rng, depth: u8) -> Value {
    match rng.u8(..if depth == 0 { 6 } else { 11 }) {
        0 => Value::Null,
        1 => rng.bool().into(),
        2 | 3 => number(rng),
        4 | 5 => pick(rng, &STRINGS).into(),
        6 | 7 => several(rng, 0, |rng| value(rng, depth - 1)),
        _ => several(rng, 0, |rng| (pick(rng, &KEYS), value(rng, depth - 1))),
    }
}

/// A schema for `{"x": …}` whose subschemas may refer back to the one for `x`.
pub fn schema(rng: &mut Rng) -> Value {
    json!({ "properties": { "x": subschema(rng, 3, false) } })
}

fn subschema(rng: &mut Rng, depth: u8, may_refer: bool) -> Value {
    if rng.u8(..20) == 0 {
        return rng.bool().into();
    }
    let keywords: Vec<Value> = several(rng, 1, |rng| keywords(rng, depth, may_refer));
    let merged = keywords
        .iter()
        .filter_map(Value::as_object)
        .flat_map(Map::clone);
    merged.collect()
}

fn keywords(rng: &mut Rng, depth: u8, may_refer: bool) -> Value {
    let same = |rng: &mut Rng| subschema(rng, depth - 1, may_refer);
    let inner = |rng: &mut Rng| subschema(rng, depth - 1, true);
    let list = |rng: &mut Rng| -> Value { several(rng, 1, same) };
    let by_key = |rng: &mut Rng| -> Value { several(rng, 1, |rng| (pick(rng, &KEYS), inner(rng))) };
    let tagged = |rng: &mut Rng, tag| json!({ "properties": { "a": { "const": tag }, "b": inner(rng) }, "required": ["a"] });
    let counts = [
        "minLength",
        "maxLength",
        "minItems",
        "maxItems",
        "minProperties",
        "maxProperties",
    ];
    match rng.u8(..if depth == 0 { 12 } else { 26 }) {
        0..=2 => json!({ "type": pick(rng, &TYPES) }),
        3 => json!({ "type": [pick(rng, &TYPES[..3]), pick(rng, &TYPES[3..])] }),
        4 => json!({ "enum": [value(rng, 1), pick(rng, &STRINGS)] }),
        5 => json!({ "const": value(rng, 0) }),
        6 => {
            json!({ pick(rng, &["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"]): number(rng) })
        }
        7 => json!({ pick(rng, &counts): rng.u8(..3) }),
        8 => {
            json!({ "pattern": pick(rng, &["^a", r"^\d+$", "^.$", "[A-Z]"]), "multipleOf": pick(rng, &[0.5, 1.5, 2.0]) })
        }
        9 => json!({ "required": [pick(rng, &KEYS)] }),
        10 => json!({ "uniqueItems": true, "dependentRequired": { "a": ["b"] } }),
        11 if may_refer => json!({ "$ref": "#/properties/x" }),
        11..=13 if depth > 0 => {
            json!({ "properties": by_key(rng), "additionalProperties": rng.bool() })
        }
        14 => {
            json!({ "patternProperties": { "^a": inner(rng) }, "additionalProperties": inner(rng) })
        }
        15 => json!({ "propertyNames": inner(rng) }),
        16 => json!({ "items": inner(rng) }),
        17 => json!({ "prefixItems": [inner(rng)] }),
        18 => {
            json!({ "contains": inner(rng), "minContains": rng.u8(..2), "maxContains": rng.u8(1..3) })
        }
        19..=21 => json!({ pick(rng, &["anyOf", "oneOf", "allOf"]): list(rng) }),
        22 => json!({ pick(rng, &["anyOf", "oneOf"]): [tagged(rng, "a"), tagged(rng, "1")] }),
        23 => json!({ "not": same(rng) }),
        24 => json!({ "if": same(rng), "then": same(rng), "else": same(rng) }),
        25 => json!({ "dependentSchemas": { "a": same(rng) } }),
        _ => json!({}),
    }
}
