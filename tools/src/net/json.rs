use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

/// Any JSON value, kept as text so that ids and amounts pass through with every digit.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Json(Box<RawValue>);

impl Json {
    /// The value's JSON text.
    pub fn as_str(&self) -> &str {
        self.0.get()
    }

    /// `None` unless `text` is JSON that an ordinary reader accepts.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        // Stricter than `RawValue`, which lets lone surrogates and any depth through.
        serde_json::from_str::<Value>(text).ok()?;
        // A line break in JSON is never inside a string, and would break line-based transports.
        RawValue::from_string(text.split(['\n', '\r']).map(str::trim).collect())
            .ok()
            .map(Self)
    }

    pub(crate) fn string(text: &str) -> Self {
        Self(serde_json::value::to_raw_value(text).expect("a string is always JSON"))
    }

    /// An object's members as a query or a form. A list repeats its name.
    pub(crate) fn to_pairs(&self) -> Option<Vec<(String, String)>> {
        let members: std::collections::BTreeMap<String, &RawValue> =
            serde_json::from_str(self.as_str()).ok()?;
        let text = |value: &RawValue| {
            serde_json::from_str(value.get()).unwrap_or_else(|_| value.get().to_owned())
        };
        let pairs = members.into_iter().flat_map(|(name, value)| {
            let values: Vec<&RawValue> =
                serde_json::from_str(value.get()).unwrap_or_else(|_| vec![value]);
            values
                .into_iter()
                .filter(|value| value.get() != "null")
                .map(move |value| (name.clone(), text(value)))
        });
        Some(pairs.collect())
    }
}

impl JsonSchema for Json {
    fn schema_name() -> Cow<'static, str> {
        Value::schema_name()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        if generator.contract().is_serialize() {
            return Value::json_schema(generator);
        }
        // Providers' strict modes cannot declare "any value", but can offer the string.
        json_schema!({ "anyOf": [
            { "type": "string" },
            { "type": "object", "additionalProperties": {} },
            { "type": "array", "items": {} },
        ] })
    }
}
