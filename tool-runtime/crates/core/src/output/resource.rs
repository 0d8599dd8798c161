//! What a resource gives.

use std::any::Any;

use serde::Serialize;

use super::{Content, Output, Resource};
use crate::error::{ErrorKind, ToolError};

const TEXT: &str = "text/plain";
const JSON: &str = "application/json";
const BYTES: &str = "application/octet-stream";

impl Output {
    /// The bytes of a resource, which take its URI and media type.
    pub fn blob(bytes: impl AsRef<[u8]>) -> Self {
        Content::binary_resource("", bytes, BYTES).into()
    }

    /// A resource's result: a blob for `Vec<u8>`, blocks for [`Content`], and otherwise JSON.
    pub(crate) fn of_resource<T: Serialize + Any>(value: &T) -> Result<Self, ToolError> {
        let any: &dyn Any = value;
        if let Some(bytes) = any.downcast_ref::<Vec<u8>>() {
            Ok(Self::blob(bytes))
        } else if let Some(block) = any.downcast_ref::<Content>() {
            Ok(block.clone().into())
        } else if let Some(blocks) = any.downcast_ref::<Vec<Content>>() {
            Ok(Self::content(blocks.clone()))
        } else {
            Self::serialize(value)
        }
    }

    /// What a resource's function returned, as one or more [`Content::Resource`] blocks.
    pub(crate) fn into_contents(
        self,
        uri: &str,
        declared_type: Option<&str>,
        is_json: bool,
    ) -> Result<Self, ToolError> {
        let part = |default_type: &str, text, blob| Content::Resource {
            resource: Resource {
                uri: uri.to_owned(),
                mime_type: Some(declared_type.unwrap_or(default_type).to_owned()),
                text,
                blob,
            },
        };
        let value = match self.json.as_bytes().first() {
            None => None,
            Some(b'"') if !is_json => Some(part(TEXT, self.value_text().map(Into::into), None)),
            Some(_) => Some(part(JSON, Some(self.json), None)),
        };
        let blocks = self.extras.into_iter().flat_map(|extras| extras.blocks);
        let blocks = blocks.map(|block| match block {
            Content::Text { text } => part(TEXT, Some(text), None),
            Content::Image { data, mime_type } | Content::Audio { data, mime_type } => {
                part(&mime_type, None, Some(data))
            }
            Content::Resource { resource } if resource.uri.is_empty() => {
                let default_type = resource.mime_type.as_deref().unwrap_or(BYTES);
                part(default_type, resource.text, resource.blob)
            }
            addressed @ Content::Resource { .. } => addressed,
        });
        let contents: Vec<_> = value.into_iter().chain(blocks).collect();
        if contents.is_empty() {
            let message = "the resource returned no contents; if there is no such thing, \
                it should return `ToolError::not_found`";
            return Err(ToolError::new(ErrorKind::InvalidResult, message));
        }
        Ok(Self::content(contents))
    }

    /// The files and documents among the blocks. For a resource that was read, they are its contents.
    pub fn resources(&self) -> impl Iterator<Item = &Resource> {
        self.blocks().iter().filter_map(|block| match block {
            Content::Resource { resource } => Some(resource),
            _ => None,
        })
    }
}
