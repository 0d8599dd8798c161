//! Tells at a glance that a schema has no mistake, which is far quicker than compiling it.

use serde_json::Value;

use super::ANNOTATIONS;
use crate::types::Types;

/// Whether `schema` is sure to compile whole. It is false for any but the commonest keywords.
pub fn is_faultless(schema: &Value) -> bool {
    let Value::Object(keywords) = schema else {
        return schema.is_boolean();
    };
    let is_type = |name: &Value| name.as_str().and_then(Types::named).is_some();
    keywords
        .iter()
        .all(|(name, value)| match (name.as_str(), value) {
            ("type", Value::Array(names)) => names.iter().all(is_type),
            ("type", name) => is_type(name),
            ("minimum" | "maximum", bound) => bound.as_f64().is_some(),
            ("minLength" | "maxLength" | "minItems" | "maxItems", count) => count.is_u64(),
            ("enum", Value::Array(_)) | ("format", Value::String(_)) => true,
            ("required", Value::Array(keys)) => keys.iter().all(Value::is_string),
            ("properties", Value::Object(schemas)) => schemas.values().all(is_faultless),
            ("items" | "additionalProperties", schema) => is_faultless(schema),
            (name, _) => ANNOTATIONS.contains(&name),
        })
}
