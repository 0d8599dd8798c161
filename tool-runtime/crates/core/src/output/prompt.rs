//! What a prompt gives.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use super::{Content, Output};
use crate::error::{ErrorKind, ToolError};

/// One message of a prompt. It serialises in MCP's form.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PromptMessage {
    /// Who says it.
    pub role: Role,
    /// What is said.
    pub content: Content,
}

/// Who says a [`PromptMessage`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// The person.
    User,
    /// The model.
    Assistant,
}

impl PromptMessage {
    /// Text or a block from the user.
    pub fn user(content: impl Into<Content>) -> Self {
        Self {
            role: Role::User,
            content: content.into(),
        }
    }

    /// Text or a block from the model.
    pub fn assistant(content: impl Into<Content>) -> Self {
        Self {
            role: Role::Assistant,
            content: content.into(),
        }
    }
}

impl JsonSchema for PromptMessage {
    fn schema_name() -> Cow<'static, str> {
        "PromptMessage".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "object" })
    }
}

impl From<String> for Content {
    fn from(text: String) -> Self {
        Self::text(text)
    }
}

impl From<&str> for Content {
    fn from(text: &str) -> Self {
        Self::text(text)
    }
}

impl Output {
    /// What a prompt's function returned, as a JSON array of messages.
    pub(crate) fn into_messages(self) -> Result<Self, ToolError> {
        let mut messages = match self.json.as_bytes().first() {
            None => Ok(Vec::new()),
            Some(b'"') if self.blocks().is_empty() => {
                let start = r#"[{"role":"user","content":{"type":"text","text":"#;
                return Ok(Self::from_json([start, &self.json, "}}]"].concat()));
            }
            Some(b'"') => self
                .parse::<String>()
                .map(|text| vec![PromptMessage::user(text)]),
            Some(b'{') => self.parse().map(|message| vec![message]),
            Some(_) => self.parse(),
        }
        .map_err(|error| {
            let message = "a prompt must return a string or a list of `PromptMessage`s";
            ToolError::new(ErrorKind::InvalidResult, message).with_source(error)
        })?;
        let blocks = self.extras.into_iter().flat_map(|extras| extras.blocks);
        messages.extend(blocks.map(PromptMessage::user));
        Self::serialize(&messages)
    }
}
