//! The values of a document.

use std::ops::Range;

/// A JSON value. Text and children live in the document, so a node is cheap to copy, and
/// converting a value means making a new node while the old one stays valid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Node {
    Null,
    Bool(bool),
    /// An integer in its plain spelling, which can be written back digit for digit.
    Int(i64),
    /// Any other number, as it was written.
    Number(Span),
    /// A number that reached us as a float, so its original digits are unknown.
    Rounded(Span),
    String(Span),
    Array(Span),
    /// Its children are keys and values in turn.
    Object(Span),
}

/// A run of a document's text or nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Span {
    start: u32,
    len: u32,
}

impl Span {
    pub(crate) const EMPTY: Self = Self { start: 0, len: 0 };

    /// Documents are capped well below 4 GiB, so offsets fit.
    #[inline]
    pub(super) fn new(range: Range<usize>) -> Self {
        Self {
            start: range.start as u32,
            len: (range.end - range.start) as u32,
        }
    }

    #[inline]
    pub(crate) fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len()
    }

    #[inline]
    pub(crate) fn len(self) -> usize {
        self.len as usize
    }
}
