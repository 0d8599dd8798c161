//! The storage behind a parsed JSON text.

use std::borrow::Cow;

use serde_json::Value;

use super::node::{Node, Span};
use super::parse::{self, MAX_NESTING};
use super::syntax_error::SyntaxError;
use super::view::Json;

/// Parsed JSON that borrows or owns its text.
#[derive(Clone, Debug)]
pub struct Document<'a> {
    source: Cow<'a, str>,
    arena: Arena,
    root: Node,
}

/// What a document holds besides its source.
#[derive(Clone, Debug, Default)]
pub(super) struct Arena {
    /// The children of every array and object, each container's side by side.
    pub(super) nodes: Vec<Node>,
    /// Text that is not in the source as it stands. Its offsets continue from the source's end.
    pub(super) text: String,
    pub(super) has_duplicate_keys: bool,
    /// The numbers that a schema has shown to be meant for decimal types.
    decimals: Vec<Span>,
}

impl<'a> Document<'a> {
    /// Parses exactly one value, nested at most `max_nesting` deep.
    #[inline]
    pub fn parse(source: impl Into<Cow<'a, str>>, max_nesting: usize) -> Result<Self, SyntaxError> {
        let mut document = Self::unparsed(source.into());
        document.parse_source(max_nesting)?;
        Ok(document)
    }

    /// As [`parse`](Self::parse), but gives back the text of a message that cannot be read.
    #[inline]
    pub fn parse_owned(text: String, max_nesting: usize) -> Result<Self, (String, SyntaxError)> {
        let mut document = Self::unparsed(text.into());
        match document.parse_source(max_nesting) {
            Ok(()) => Ok(document),
            Err(error) => Err((document.source.into_owned(), error)),
        }
    }

    /// A document that is `null` until its source is parsed.
    #[inline]
    pub fn unparsed(source: Cow<'a, str>) -> Self {
        Self {
            source,
            arena: Arena::default(),
            root: Node::Null,
        }
    }

    /// Parses the source in place.
    #[inline]
    pub fn parse_source(&mut self, max_nesting: usize) -> Result<(), SyntaxError> {
        self.root = parse::parse(
            &self.source,
            0,
            self.source.len(),
            &mut self.arena,
            max_nesting,
        )?;
        Ok(())
    }

    /// The text that it was made from.
    #[inline]
    pub fn source(&self) -> &str {
        &self.source
    }

    /// A document of one value that needs no text, such as `{}`.
    pub fn of(root: Node) -> Self {
        Self {
            root,
            ..Self::unparsed("".into())
        }
    }

    /// Copies an already parsed value, remembering which numbers went through a float.
    pub fn from_value(value: &Value, max_nesting: usize) -> Result<Self, SyntaxError> {
        let mut document = Self::of(Node::Null);
        document.root = document.add_value(value, max_nesting.min(MAX_NESTING))?;
        Ok(document)
    }

    fn add_value(&mut self, value: &Value, levels_left: usize) -> Result<Node, SyntaxError> {
        let deeper = || levels_left.checked_sub(1).ok_or_else(SyntaxError::too_deep);
        Ok(match value {
            Value::Null => Node::Null,
            Value::Bool(true) => Node::True,
            Value::Bool(false) => Node::False,
            Value::Number(number) => match number.as_i64() {
                Some(int) => Node::Int(int),
                None if number.is_f64() => Node::Rounded(self.add_text(&number.to_string())),
                None => Node::Number(self.add_text(&number.to_string())),
            },
            Value::String(text) => Node::Text(self.add_text(text)),
            Value::Array(items) => {
                let (levels_left, span) = (deeper()?, self.reserve(items.len()));
                for (slot, item) in span.range().zip(items) {
                    self.arena.nodes[slot] = self.add_value(item, levels_left)?;
                }
                Node::Array(span)
            }
            Value::Object(members) => {
                let (levels_left, span) = (deeper()?, self.reserve(members.len() * 2));
                for (slot, (key, value)) in span.range().step_by(2).zip(members) {
                    self.arena.nodes[slot] = Node::Text(self.add_text(key));
                    self.arena.nodes[slot + 1] = self.add_value(value, levels_left)?;
                }
                Node::Object(span)
            }
        })
    }

    fn reserve(&mut self, count: usize) -> Span {
        self.add_children(std::iter::repeat_n(Node::Null, count))
    }

    /// The outermost value.
    #[inline]
    pub fn root(&self) -> Json<'_> {
        self.view(self.root)
    }

    /// Makes one of this document's values its root. A front end parses a whole message once, then
    /// narrows it to the arguments.
    pub fn set_root(&mut self, root: Node) {
        self.root = root;
    }

    /// Leaves the root an object with only those of its members whose keys `keep` accepts.
    pub fn retain_members(&mut self, keep: impl Fn(&str) -> bool) {
        let is_kept = |&[key, _]: &[Node; 2]| self.view(key).as_str().is_some_and(&keep);
        let pairs = self.root().pairs().iter().copied();
        let kept: Vec<_> = pairs.filter(is_kept).flatten().collect();
        self.root = Node::Object(self.add_children(kept));
    }

    /// One of this document's nodes, as a value.
    #[inline]
    pub fn view(&self, node: Node) -> Json<'_> {
        Json::new(self, node)
    }

    /// The same document, with its own copy of the source.
    pub fn into_owned(self) -> Document<'static> {
        Document {
            source: self.source.into_owned().into(),
            arena: self.arena,
            root: self.root,
        }
    }

    /// The length of the source; for a copied value, no more than the length of its JSON.
    pub fn size(&self) -> usize {
        match self.source.len() {
            0 => self.arena.text.len() + self.arena.nodes.len() * 2,
            len => len,
        }
    }

    /// The bytes of text and the nodes that it holds, conversions included.
    pub(crate) fn footprint(&self) -> usize {
        self.source.len() + self.arena.text.len() + self.arena.nodes.len()
    }

    /// The memory that it takes.
    #[inline]
    pub fn bytes_held(&self) -> usize {
        self.source.len() + self.arena.text.len() + size_of_val(&*self.arena.nodes)
    }

    /// Whether any object anywhere in the document repeats a key.
    pub fn has_duplicate_keys(&self) -> bool {
        self.arena.has_duplicate_keys
    }

    #[inline]
    pub(crate) fn decimals_mut(&mut self) -> &mut Vec<Span> {
        &mut self.arena.decimals
    }

    #[cold]
    pub(crate) fn sort_decimals(&mut self) {
        (self.arena.decimals).sort_unstable_by_key(|span| span.range().start);
    }

    #[inline]
    pub(super) fn is_decimal(&self, number: Span) -> bool {
        let start = |span: &Span| span.range().start;
        let decimals = &self.arena.decimals;
        decimals
            .binary_search_by_key(&start(&number), start)
            .is_ok()
    }

    #[inline]
    pub(crate) fn text(&self, span: Span) -> &str {
        let (range, source_len) = (span.range(), self.source.len());
        if range.start < source_len {
            &self.source[range]
        } else {
            &self.arena.text[range.start - source_len..range.end - source_len]
        }
    }

    /// Whether a span holds this text. Keys are short, so it compares words rather than calling out.
    #[inline(always)]
    pub(crate) fn text_is(&self, span: Span, text: &str) -> bool {
        if span.len() != text.len() {
            return false;
        }
        let Some(own) = self.source.as_bytes().get(span.range()) else {
            return self.text(span) == text;
        };
        let text = text.as_bytes();
        match text.len() {
            0..4 => own.iter().zip(text).all(|(a, b)| a == b),
            4..8 => {
                own.first_chunk::<4>() == text.first_chunk()
                    && own.last_chunk::<4>() == text.last_chunk()
            }
            8..=16 => {
                own.first_chunk::<8>() == text.first_chunk()
                    && own.last_chunk::<8>() == text.last_chunk()
            }
            _ => own == text,
        }
    }

    /// An array's items, or an object's keys and values in turn.
    #[inline]
    pub fn children(&self, span: Span) -> &[Node] {
        &self.arena.nodes[span.range()]
    }

    /// The node at one of a span's positions.
    #[inline]
    pub(crate) fn node(&self, position: usize) -> Node {
        self.arena.nodes[position]
    }

    /// Stores the text for a new string or number.
    pub fn add_text(&mut self, text: &str) -> Span {
        let start = self.source.len() + self.arena.text.len();
        self.arena.text.push_str(text);
        Span::new(start..start + text.len())
    }

    /// Stores the children of a new array or object.
    pub fn add_children(&mut self, children: impl IntoIterator<Item = Node>) -> Span {
        let start = self.arena.nodes.len();
        self.arena.nodes.extend(children);
        Span::new(start..self.arena.nodes.len())
    }

    /// Parses the JSON inside one of this document's strings.
    pub(crate) fn parse_inside(
        &mut self,
        string: Span,
        max_nesting: usize,
    ) -> Result<Node, SyntaxError> {
        let (text, offset) = (self.text(string).to_owned(), string.range().start);
        parse::parse(
            &text,
            offset,
            self.source.len(),
            &mut self.arena,
            max_nesting,
        )
    }
}
