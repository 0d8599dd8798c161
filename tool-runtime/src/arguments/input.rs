//! Arguments before they are checked.

use std::borrow::Cow;

use serde_json::Value;

use super::envelope;
use crate::error::ToolError;
use crate::json::Document;
use crate::limits::{Limits, exceeded};
use crate::schema::Reading;

/// A call's arguments as they arrived: JSON text, or a [`Value`].
///
/// Pass the text when you have it. A `Value` has already rounded long decimals and dropped
/// repeated keys.
#[derive(Clone, Debug)]
pub struct Input<'a>(Form<'a>);

#[derive(Clone, Debug)]
enum Form<'a> {
    Text(Cow<'a, str>),
    Value(Cow<'a, Value>),
    Parsed(Document<'a>),
}

impl<'a> Input<'a> {
    /// Arguments that a door parsed along with their message, and made the document's root.
    /// The door bounds their nesting when it parses.
    pub(crate) fn parsed(document: Document<'a>) -> Self {
        Self(Form::Parsed(document))
    }

    /// Parses the arguments and takes off what models wrap around them.
    #[inline]
    pub(crate) fn open(self, reading: Reading, limits: &Limits) -> Result<Document<'a>, ToolError> {
        let within_limit = |size: usize| match size <= limits.argument_bytes {
            true => Ok(()),
            false => Err(exceeded(
                "the arguments are too long",
                "argument_bytes",
                limits.argument_bytes,
            )),
        };
        let document = match self.0 {
            Form::Text(text) => {
                within_limit(text.len())?;
                envelope::parse(text, reading, limits)?
            }
            Form::Value(value) => Document::from_value(&value, limits.nesting)
                .map_err(|error| envelope::unreadable(error, limits))?,
            Form::Parsed(document) => document,
        };
        within_limit(document.size())?;
        envelope::unwrap(document, reading, limits)
    }
}

impl<'a> From<&'a str> for Input<'a> {
    fn from(text: &'a str) -> Self {
        Self(Form::Text(text.into()))
    }
}

impl<'a> From<&'a String> for Input<'a> {
    fn from(text: &'a String) -> Self {
        Self(Form::Text(text.into()))
    }
}

impl From<String> for Input<'_> {
    fn from(text: String) -> Self {
        Self(Form::Text(text.into()))
    }
}

impl<'a> From<&'a Value> for Input<'a> {
    fn from(value: &'a Value) -> Self {
        Self(Form::Value(Cow::Borrowed(value)))
    }
}

impl From<Value> for Input<'_> {
    fn from(value: Value) -> Self {
        Self(Form::Value(Cow::Owned(value)))
    }
}
