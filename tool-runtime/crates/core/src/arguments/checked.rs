//! Arguments that have passed their schema.

use std::fmt;

use serde::Deserialize;

use crate::error::{Issue, ToolError};
use crate::json::{Document, Json, Node};

/// A call's arguments after checking and conversion. They display as compact JSON.
#[derive(Clone, Copy)]
pub struct Arguments<'a>(&'a Document<'a>);

impl<'a> Arguments<'a> {
    #[inline]
    pub(crate) fn new(document: &'a Document<'a>) -> Self {
        Self(document)
    }

    /// All the arguments as one value.
    ///
    /// # Errors
    /// When `T` refuses what the schema allowed.
    pub fn parse<T: Deserialize<'a>>(self) -> Result<T, ToolError> {
        self.0.root().decode().map_err(refusal)
    }

    /// One argument. An absent one reads as `null`, so ask for an `Option` if it is optional.
    ///
    /// # Errors
    /// When `T` refuses what the schema allowed.
    #[inline]
    pub fn field<T: Deserialize<'a>>(self, name: &str) -> Result<T, ToolError> {
        let value = self.0.root().get(name).unwrap_or(self.0.view(Node::Null));
        value.decode().map_err(|mut issue| {
            issue.nest_under(name);
            refusal(issue)
        })
    }

    /// The arguments as they were parsed, with every digit.
    #[inline]
    pub fn json(self) -> Json<'a> {
        self.0.root()
    }

    #[inline]
    pub(crate) fn bytes_held(self) -> usize {
        self.0.bytes_held()
    }

    pub(crate) fn document(self) -> &'a Document<'a> {
        self.0
    }

    /// A copy that has only some of the arguments.
    pub(crate) fn narrowed(self, keep: impl Fn(&str) -> bool) -> Document<'a> {
        let mut narrowed = self.0.clone();
        narrowed.retain_members(keep);
        narrowed
    }

    /// A copy that can outlive the call's text, or move to another thread.
    pub(crate) fn to_document(self) -> Document<'static> {
        self.0.clone().into_owned()
    }
}

#[cold]
fn refusal(issue: Issue) -> ToolError {
    ToolError::invalid_arguments(vec![issue])
}

impl fmt::Display for Arguments<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.json().fmt(f)
    }
}

impl fmt::Debug for Arguments<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
