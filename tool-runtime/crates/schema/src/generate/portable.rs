//! Rewrites one of `schemars`' subschemas.

use serde_json::{Map, Value, json};

use super::{compose, has_type, subschemas_mut};

/// Recursive types are inlined into one another no deeper than this.
const MAX_DEPTH: usize = 128;

/// Keywords that a serialised value meets by having its type. Ranges are judged apart.
const SHAPE: [&str; 13] = [
    "$ref",
    "additionalProperties",
    "anyOf",
    "const",
    "default",
    "description",
    "enum",
    "examples",
    "items",
    "properties",
    "required",
    "title",
    "type",
];

pub(super) struct Portable<'g> {
    pub(super) definitions: &'g Map<String, Value>,
    pub(super) close_objects: bool,
    pub(super) referenced: Vec<(&'g String, &'g Value)>,
    pub(super) has_constraints: bool,
}

impl<'g> Portable<'g> {
    pub(super) fn rewrite(&mut self, schema: &mut Value, depth: usize) {
        let keywords = match schema {
            Value::Object(keywords) => keywords,
            Value::Bool(true) => return *schema = json!({}),
            _ => return *schema = json!({ "not": {} }),
        };
        if is_scalar(keywords) {
            return self.settle_bounds(keywords);
        }
        // A recursive struct inside a tagged variant: it can be closed only once merged.
        if keywords.contains_key("properties")
            && depth < MAX_DEPTH
            && let Some((_, definition)) = self.target(keywords)
        {
            keywords.remove("$ref");
            compose::merge(keywords, definition.clone());
        }
        compose::distribute(keywords);
        self.referenced.extend(self.target(keywords));
        if let Some(branches) = keywords.remove("oneOf") {
            keywords.insert("anyOf".into(), branches);
        }
        keywords.remove("$schema");
        keywords.remove("unevaluatedProperties");
        keywords.retain(|name, value| name != "default" || !value.is_null());
        self.settle_bounds(keywords);
        if has_type(keywords, "object") {
            keywords.entry("properties").or_insert_with(|| json!({}));
            if self.close_objects {
                keywords
                    .entry("additionalProperties")
                    .or_insert(false.into());
            }
        }
        if has_type(keywords, "array") && !keywords.contains_key("prefixItems") {
            keywords.entry("items").or_insert_with(|| json!({}));
        }
        for (_, subschema) in subschemas_mut(keywords) {
            self.rewrite(subschema, depth + 1);
        }
        compose::flatten_union(keywords);
    }

    /// Gives a number its type's range, and notes whether the schema asks for more than its type.
    fn settle_bounds(&mut self, keywords: &mut Map<String, Value>) {
        let (min, max) = take_number_format(keywords);
        let limits = [
            ("minimum", min.map(Value::from)),
            ("maximum", max.map(Value::from)),
        ];
        self.has_constraints |= keywords.iter().any(|(name, own)| {
            match limits.iter().find(|(bound, _)| bound == name) {
                Some((_, limit)) => Some(own) != limit.as_ref(),
                None => !SHAPE.contains(&name.as_str()),
            }
        });
        for (name, limit) in limits {
            if let Some(limit) = limit {
                keywords.entry(name).or_insert(limit);
            }
        }
    }

    /// The definition that a schema refers to.
    fn target(&self, keywords: &Map<String, Value>) -> Option<(&'g String, &'g Value)> {
        let pointer = crate::local_pointer(keywords.get("$ref")?.as_str()?)?;
        let name = pointer.strip_prefix("/$defs/")?;
        self.definitions
            .get_key_value(&name.replace("~1", "/").replace("~0", "~"))
    }
}

/// Most schemas are of this kind, and this is quicker than looking up each keyword that they lack.
fn is_scalar(keywords: &Map<String, Value>) -> bool {
    let is_flat = |name: &Value| name != "object" && name != "array";
    keywords
        .iter()
        .all(|(name, value)| match (name.as_str(), value) {
            ("type", Value::Array(names)) => names.iter().all(is_flat),
            ("type", name) => is_flat(name),
            (name, _) => matches!(name, "format" | "minimum" | "maximum"),
        })
}

/// Removes a Rust number type's `format`, and gives that type's range.
fn take_number_format(keywords: &mut Map<String, Value>) -> (Option<i64>, Option<u64>) {
    let range = |min: i64, max: u64| (Some(min), Some(max));
    let limits = match keywords.get("format").and_then(Value::as_str) {
        Some("int8") => range(i8::MIN.into(), i8::MAX as u64),
        Some("int16") => range(i16::MIN.into(), i16::MAX as u64),
        Some("int32") => range(i32::MIN.into(), i32::MAX as u64),
        Some("int64" | "int") => range(i64::MIN, i64::MAX as u64),
        Some("uint8") => range(0, u8::MAX.into()),
        Some("uint16") => range(0, u16::MAX.into()),
        Some("uint32") => range(0, u32::MAX.into()),
        Some("uint64" | "uint") => range(0, u64::MAX),
        Some("uint128") => (Some(0), None),
        Some("int128" | "float" | "double") => (None, None),
        _ => return (None, None),
    };
    keywords.remove("format");
    limits
}
