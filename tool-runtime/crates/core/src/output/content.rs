//! Results that are not JSON: text, images, audio and files.

use std::borrow::Cow;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};

/// One block of a result. It serialises in MCP's form.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(
    tag = "type",
    rename_all = "snake_case",
    rename_all_fields = "camelCase"
)]
pub enum Content {
    /// Plain text.
    Text {
        /// The text.
        text: String,
    },
    /// A picture.
    Image {
        /// Its bytes, in base64.
        data: String,
        /// Such as `image/png`.
        mime_type: String,
    },
    /// A sound.
    Audio {
        /// Its bytes, in base64.
        data: String,
        /// Such as `audio/wav`.
        mime_type: String,
    },
    /// A file or document.
    Resource {
        /// Its address and contents.
        resource: Resource,
    },
}

/// A file or document inside a result, holding either `text` or `blob`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Resource {
    /// Where it comes from.
    pub uri: String,
    /// Such as `text/csv`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mime_type: Option<String>,
    /// The contents, if they are text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// The contents in base64, if they are not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blob: Option<String>,
}

impl Resource {
    /// The blob, decoded. `None` if there is none, or it is not base64.
    pub fn bytes(&self) -> Option<Vec<u8>> {
        BASE64_STANDARD.decode(self.blob.as_ref()?).ok()
    }
}

impl Content {
    /// A block of text.
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text { text: text.into() }
    }

    /// A picture, from its bytes.
    pub fn image(bytes: impl AsRef<[u8]>, mime_type: impl Into<String>) -> Self {
        Self::Image {
            data: BASE64_STANDARD.encode(bytes),
            mime_type: mime_type.into(),
        }
    }

    /// A sound, from its bytes.
    pub fn audio(bytes: impl AsRef<[u8]>, mime_type: impl Into<String>) -> Self {
        Self::Audio {
            data: BASE64_STANDARD.encode(bytes),
            mime_type: mime_type.into(),
        }
    }

    /// A text document.
    pub fn text_resource(
        uri: impl Into<String>,
        text: impl Into<String>,
        mime_type: impl Into<String>,
    ) -> Self {
        Self::resource(uri.into(), mime_type.into(), Some(text.into()), None)
    }

    /// A binary file.
    pub fn binary_resource(
        uri: impl Into<String>,
        bytes: impl AsRef<[u8]>,
        mime_type: impl Into<String>,
    ) -> Self {
        let blob = BASE64_STANDARD.encode(bytes);
        Self::resource(uri.into(), mime_type.into(), None, Some(blob))
    }

    fn resource(
        uri: String,
        mime_type: String,
        text: Option<String>,
        blob: Option<String>,
    ) -> Self {
        let resource = Resource {
            uri,
            mime_type: Some(mime_type),
            text,
            blob,
        };
        Self::Resource { resource }
    }

    /// The block's text, or a note saying what it is for a reader that takes only text.
    pub fn to_text(&self) -> Cow<'_, str> {
        match self {
            Self::Text { text } => text.into(),
            Self::Image { mime_type, .. } => format!("[an image, {mime_type}]").into(),
            Self::Audio { mime_type, .. } => format!("[audio, {mime_type}]").into(),
            Self::Resource { resource } => match &resource.text {
                Some(text) => format!("[{}]\n{text}", resource.uri).into(),
                None => format!("[a binary file, {}]", resource.uri).into(),
            },
        }
    }

    pub(super) fn size(&self) -> usize {
        match self {
            Self::Text { text } => text.len(),
            Self::Image { data, .. } | Self::Audio { data, .. } => data.len(),
            Self::Resource { resource } => {
                let contents = resource.text.iter().chain(&resource.blob);
                resource.uri.len() + contents.map(String::len).sum::<usize>()
            }
        }
    }
}
