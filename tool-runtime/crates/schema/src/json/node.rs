//! The values of a document.

use std::ops::Range;

/// A JSON value. Text and children live in the document, so a node is cheap to copy, and
/// converting a value means making a new node while the old one stays valid.
///
/// Every payload is one 64-bit word, which lets a node travel in two registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    /// `null`.
    Null,
    /// `true`.
    True,
    /// `false`.
    False,
    /// An integer in its plain spelling, which can be written back digit for digit.
    Int(i64),
    /// Any other number, as it was written.
    Number(Span),
    /// A number that reached us as a float, so its original digits are unknown.
    Rounded(Span),
    /// A string, without its quotes and escapes.
    Text(Span),
    /// Its children are its items.
    Array(Span),
    /// Its children are keys and values in turn.
    Object(Span),
}

/// A run of a document's text or nodes: its start, and above that its length.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Span(u64);

impl Span {
    /// No text, or no children.
    pub const EMPTY: Self = Self(0);

    /// Documents are capped well below 4 GiB, so each half fits.
    #[inline]
    pub(super) fn new(range: Range<usize>) -> Self {
        Self(range.start as u64 | ((range.end - range.start) as u64) << 32)
    }

    #[inline]
    pub(crate) fn range(self) -> Range<usize> {
        let start = self.0 as u32 as usize;
        start..start + self.len()
    }

    #[inline]
    pub(crate) fn len(self) -> usize {
        (self.0 >> 32) as usize
    }
}
