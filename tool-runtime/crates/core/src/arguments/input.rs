//! Arguments before they are checked.

use std::borrow::Cow;

use serde_json::Value;

use super::envelope;
use crate::error::ToolError;
use crate::json::{Document, Node};
use crate::limits::Limits;
use crate::schema::Reading;

/// A call's arguments as they arrived: JSON text, or a [`Value`].
///
/// Pass the text when you have it. A `Value` has already rounded long decimals and dropped
/// repeated keys.
#[derive(Clone, Debug)]
pub struct Input<'a> {
    document: Document<'a>,
    unread: Unread<'a>,
}

/// What has yet to be read into the document.
#[derive(Clone, Debug)]
enum Unread<'a> {
    Source,
    Value(Box<Cow<'a, Value>>),
    Nothing,
}

impl<'a> Input<'a> {
    #[inline]
    fn text(text: Cow<'a, str>) -> Self {
        Self {
            document: Document::unparsed(text),
            unread: Unread::Source,
        }
    }

    fn value(value: Cow<'a, Value>) -> Self {
        Self {
            document: Document::of(Node::Null),
            unread: Unread::Value(value.into()),
        }
    }

    /// Parses the arguments and takes off what models wrap around them. This happens in place,
    /// since moving a document about would cost a small call as much as parsing it.
    #[inline]
    pub(crate) fn read(
        &mut self,
        reading: Reading,
        limits: &Limits,
    ) -> Result<&mut Document<'a>, ToolError> {
        let document = &mut self.document;
        if let Unread::Value(value) = &self.unread {
            *document = Document::from_value(value, limits.nesting)
                .map_err(|error| envelope::unreadable(error, limits))?;
        }
        if document.size() > limits.argument_bytes {
            return Err(ToolError::limit_exceeded(
                "the arguments are too long",
                "argument_bytes",
                limits.argument_bytes,
            ));
        }
        if let Unread::Source = self.unread {
            envelope::parse(document, reading, limits)?;
        }
        self.unread = Unread::Nothing;
        if reading == Reading::Tolerant && !matches!(document.root().node(), Node::Object(_)) {
            envelope::unwrap(document, limits)?;
        }
        Ok(document)
    }

    /// Parses the arguments and takes off what models wrap around them, without checking them.
    ///
    /// # Errors
    /// When they are not JSON, or go past a limit.
    pub fn parse(mut self, reading: Reading, limits: &Limits) -> Result<Document<'a>, ToolError> {
        self.read(reading, limits)?;
        Ok(self.document)
    }
}

/// Arguments that were parsed along with their message, and made the document's root. Whoever parsed
/// them has bounded their nesting.
impl<'a> From<Document<'a>> for Input<'a> {
    #[inline]
    fn from(document: Document<'a>) -> Self {
        Self {
            document,
            unread: Unread::Nothing,
        }
    }
}

impl<'a> From<&'a str> for Input<'a> {
    #[inline]
    fn from(text: &'a str) -> Self {
        Self::text(text.into())
    }
}

impl<'a> From<&'a String> for Input<'a> {
    #[inline]
    fn from(text: &'a String) -> Self {
        Self::text(text.into())
    }
}

impl From<String> for Input<'_> {
    #[inline]
    fn from(text: String) -> Self {
        Self::text(text.into())
    }
}

impl<'a> From<&'a Value> for Input<'a> {
    fn from(value: &'a Value) -> Self {
        Self::value(Cow::Borrowed(value))
    }
}

impl From<Value> for Input<'_> {
    fn from(value: Value) -> Self {
        Self::value(Cow::Owned(value))
    }
}
