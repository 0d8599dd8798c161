//! What a successful call gives back.

mod actions;
mod bare_text;
mod content;
mod finite;
mod outcome;
mod prompt;
mod resource;

use std::borrow::Cow;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

pub use actions::{Actions, StateValue};
pub use content::{Content, Resource};
pub(crate) use finite::to_json;
pub(crate) use outcome::Outcome;
pub use prompt::{PromptMessage, Role};

use crate::error::{ErrorKind, ToolError};

/// A tool's result: JSON, content blocks, or both.
///
/// The JSON is kept as text, which is what every front end sends on.
#[derive(Clone, Debug, PartialEq)]
pub struct Output {
    /// Empty when the result is content alone.
    json: String,
    extras: Option<Box<Extras>>,
}

/// The parts that most results lack.
#[derive(Clone, Debug, Default, PartialEq)]
struct Extras {
    blocks: Vec<Content>,
    actions: Actions,
}

impl Output {
    /// A JSON result.
    ///
    /// # Errors
    /// When JSON cannot hold the value: NaN, an infinity, or a map whose keys are not text.
    pub fn serialize<T: Serialize + ?Sized>(value: &T) -> Result<Self, ToolError> {
        match bare_text::to_json(value).map_or_else(|| finite::to_json(value), Ok) {
            Ok(json) => Ok(Self::from_json(json)),
            Err(error) => Err(ToolError::new(
                ErrorKind::InvalidResult,
                format!("the tool ran, but its result cannot be written as JSON: {error}"),
            )),
        }
    }

    /// A plain text result.
    pub fn text(text: impl Into<String>) -> Self {
        Self::from_json(bare_text::to_json(&text.into()).expect("it is a string"))
    }

    /// A result made of text, image, audio and resource blocks.
    pub fn content(blocks: Vec<Content>) -> Self {
        Self::from_json(String::new()).with_blocks(blocks)
    }

    /// Wraps text that is already known to be one JSON value on one line.
    #[inline]
    pub(crate) fn from_json(json: String) -> Self {
        Self { json, extras: None }
    }

    /// Sends content blocks along with the JSON.
    #[must_use]
    pub fn with_blocks(mut self, blocks: Vec<Content>) -> Self {
        self.extras.get_or_insert_default().blocks = blocks;
        self
    }

    pub(crate) fn with_actions(mut self, actions: Actions) -> Self {
        if !actions.is_empty() {
            self.extras.get_or_insert_default().actions = actions;
        }
        self
    }

    /// The JSON value, unless the result is content alone.
    #[inline]
    pub fn structured(&self) -> Option<&str> {
        (!self.json.is_empty()).then_some(&self.json)
    }

    /// The result as JSON text. Content alone becomes an array of blocks in MCP's form.
    pub fn json(&self) -> Cow<'_, str> {
        match self.structured() {
            Some(json) => json.into(),
            None => serde_json::json!(self.blocks()).to_string().into(),
        }
    }

    /// The result as a model reads it: a string without its quotes, other JSON as it is, and a
    /// line for each block.
    pub fn to_text(&self) -> Cow<'_, str> {
        match (self.value_text(), self.blocks()) {
            (Some(value), []) => value,
            (value, blocks) => {
                let lines = value.into_iter().chain(blocks.iter().map(Content::to_text));
                lines.collect::<Vec<_>>().join("\n").into()
            }
        }
    }

    /// The JSON's part of [`to_text`](Self::to_text).
    pub fn value_text(&self) -> Option<Cow<'_, str>> {
        let json = self.structured()?;
        let unquoted = json.starts_with('"').then(|| serde_json::from_str(json));
        Some(
            unquoted
                .and_then(Result::ok)
                .map_or(json.into(), Cow::Owned),
        )
    }

    /// Reads the JSON back into a Rust value.
    ///
    /// # Errors
    /// When the result does not have the shape of `T`.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, serde_json::Error> {
        serde_json::from_str(&self.json())
    }

    /// The content blocks; none for a result that is only JSON.
    #[inline]
    pub fn blocks(&self) -> &[Content] {
        self.extras.as_ref().map_or(&[], |extras| &extras.blocks)
    }

    /// What the tool asks of the agent loop, and what it changed.
    #[inline]
    pub fn actions(&self) -> &Actions {
        static NONE: Actions = Actions::NONE;
        self.extras.as_ref().map_or(&NONE, |extras| &extras.actions)
    }

    /// Bytes of JSON and content.
    #[inline]
    pub fn size(&self) -> usize {
        self.json.len() + self.blocks().iter().map(Content::size).sum::<usize>()
    }
}

impl From<Content> for Output {
    fn from(block: Content) -> Self {
        Self::content(vec![block])
    }
}

/// A result that keeps every digit of its numbers.
impl From<&RawValue> for Output {
    fn from(json: &RawValue) -> Self {
        // Outside strings, where they are escaped, line breaks mean nothing; on stdio they would end the message.
        Self::from_json(json.get().replace(['\n', '\r'], ""))
    }
}
