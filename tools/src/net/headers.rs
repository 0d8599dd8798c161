use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

/// Request headers that a model chose, by name.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(try_from = "Written")]
#[schemars(description = "")]
pub struct Headers(pub BTreeMap<String, String>);

// Providers' strict modes cannot declare a map, so its JSON text is taken too.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
enum Written {
    Map(BTreeMap<String, String>),
    Text(String),
}

impl TryFrom<Written> for Headers {
    type Error = &'static str;

    fn try_from(written: Written) -> Result<Self, Self::Error> {
        match written {
            Written::Map(headers) => Ok(Self(headers)),
            Written::Text(text) if text.is_empty() => Ok(Self::default()),
            Written::Text(text) => serde_json::from_str(&text).map(Self).map_err(
                |_| r#"expected a JSON object of strings, such as {"Accept": "text/html"}"#,
            ),
        }
    }
}
