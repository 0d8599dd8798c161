//! Ids as people hand them to a model: bare, or in a link copied from the browser.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

/// A file's key, or a link to the file.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(description = "")]
pub struct FileKey(pub(super) String);

impl TryFrom<String> for FileKey {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let link = Url::parse(text.trim()).ok();
        let key = match link
            .as_ref()
            .and_then(Url::path_segments)
            .map(Vec::from_iter)
            .as_deref()
        {
            Some(
                [_, _, "branch", key, ..]
                | ["design" | "file" | "board" | "proto" | "slides", key, ..],
            ) => key,
            _ => text.trim(),
        };
        if key.is_empty()
            || !key
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
        {
            return Err("expected a Figma link, or the key that follows `/design/` in one");
        }
        Ok(Self(key.to_owned()))
    }
}

/// A node's id, such as `12:34`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct NodeId(pub(super) String);

impl TryFrom<String> for NodeId {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        // Links write `12:34` as `12-34` or `12%3A34`.
        let id = text.trim().replace('-', ":").replace("%3A", ":");
        if !id.contains(':')
            || !id
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b":;".contains(&byte))
        {
            return Err("expected one node id, such as `12:34`");
        }
        Ok(Self(id))
    }
}

/// The `ids` parameter of a request.
pub(super) fn joined(ids: &[NodeId]) -> (&'static str, String) {
    (
        "ids",
        ids.iter()
            .map(|id| id.0.as_str())
            .collect::<Vec<_>>()
            .join(","),
    )
}
