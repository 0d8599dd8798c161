//! Reading and writing one value of a document.

use std::collections::HashSet;
use std::fmt::{self, Write};

use super::decimal::Decimal;
use super::document::Document;
use super::node::Node;
use super::string::write_string;
use crate::Issue;
use crate::wording::excerpt;

/// A value together with its document. It displays as compact JSON, numbers as they were written.
#[derive(Clone, Copy)]
pub struct Json<'a> {
    pub(super) document: &'a Document<'a>,
    pub(super) node: Node,
}

impl<'a> Json<'a> {
    #[inline]
    pub(super) fn new(document: &'a Document<'a>, node: Node) -> Self {
        Self { document, node }
    }

    /// What kind of value it is.
    #[inline]
    pub fn node(self) -> Node {
        self.node
    }

    /// A string's text.
    #[inline]
    pub fn as_str(self) -> Option<&'a str> {
        match self.node {
            Node::Text(span) => Some(self.document.text(span)),
            _ => None,
        }
    }

    pub(crate) fn as_decimal(self) -> Option<Decimal> {
        match self.node {
            Node::Int(int) => Some(Decimal::new(&int.to_string())),
            Node::Number(span) | Node::Rounded(span) => {
                Some(Decimal::new(self.document.text(span)))
            }
            _ => None,
        }
    }

    /// An array's items; none for any other value.
    #[inline]
    pub fn items(self) -> impl ExactSizeIterator<Item = Self> {
        let items = match self.node {
            Node::Array(span) => self.document.children(span),
            _ => &[],
        };
        items.iter().map(move |&node| self.document.view(node))
    }

    /// An object's keys and values; none for any other value.
    #[inline]
    pub fn members(self) -> impl ExactSizeIterator<Item = (&'a str, Self)> {
        self.pairs().iter().map(move |&[key, value]| {
            let key = self.document.view(key).as_str().unwrap_or_default();
            (key, self.document.view(value))
        })
    }

    #[inline]
    pub(super) fn pairs(self) -> &'a [[Node; 2]] {
        match self.node {
            Node::Object(span) => self.document.children(span).as_chunks().0,
            _ => &[],
        }
    }

    /// The value under an object's key.
    #[inline(always)]
    pub fn get(self, key: &str) -> Option<Self> {
        for pair in self.pairs() {
            if matches!(pair[0], Node::Text(name) if self.document.text_is(name, key)) {
                return Some(self.document.view(pair[1]));
            }
        }
        None
    }

    /// JSON that is the same for equal values: keys sorted, one spelling for each number.
    pub fn canonical(self) -> String {
        fmt::from_fn(|f| self.write(f, true)).to_string()
    }

    /// A few words on the value, for an error message.
    pub(crate) fn summary(self) -> String {
        match self.node {
            Node::Text(span) => format!("{:?}", excerpt(self.document.text(span), 60)),
            Node::Number(span) => excerpt(self.document.text(span), 60),
            Node::Array(_) => "an array".into(),
            Node::Object(_) => "an object".into(),
            _ => self.to_string(),
        }
    }

    /// Adds an issue for each repeated key at any depth, until there are `max` issues.
    pub(crate) fn find_duplicate_keys(self, issues: &mut Vec<Issue>, max: usize) {
        let mut visit = |segment: &dyn fmt::Display, child: Self, repeated: bool| {
            let first = issues.len();
            if repeated && first < max {
                issues.push(Issue::new("", "this key is given twice; give it once"));
            }
            child.find_duplicate_keys(issues, max);
            for issue in &mut issues[first..] {
                issue.nest_under(&segment.to_string());
            }
        };
        let mut seen = HashSet::new();
        for (key, value) in self.members() {
            visit(&key, value, !seen.insert(key));
        }
        for (index, item) in self.items().enumerate() {
            visit(&index, item, false);
        }
    }

    fn write(self, f: &mut fmt::Formatter<'_>, canonical: bool) -> fmt::Result {
        let quoted = |f: &mut fmt::Formatter<'_>, text: &str| {
            let mut written = Ok(());
            write_string(text, |part| {
                written = written.and_then(|()| f.write_str(part))
            });
            written
        };
        let comma = |index: usize| if index == 0 { "" } else { "," };
        match self.node {
            Node::Null => f.write_str("null"),
            Node::True => f.write_str("true"),
            Node::False => f.write_str("false"),
            Node::Int(value) => write!(f, "{value}"),
            Node::Number(span) | Node::Rounded(span) => match self.document.text(span) {
                text if canonical => write!(f, "{}", Decimal::new(text)),
                text => f.write_str(text),
            },
            Node::Text(span) => quoted(f, self.document.text(span)),
            Node::Array(_) => {
                f.write_char('[')?;
                for (index, item) in self.items().enumerate() {
                    f.write_str(comma(index))?;
                    item.write(f, canonical)?;
                }
                f.write_char(']')
            }
            Node::Object(_) => {
                f.write_char('{')?;
                let member = |(index, (key, value)): (usize, (&str, Self))| {
                    f.write_str(comma(index))?;
                    quoted(f, key)?;
                    f.write_char(':')?;
                    value.write(f, canonical)
                };
                if canonical {
                    let mut members: Vec<_> = self.members().collect();
                    members.sort_by_key(|(key, _)| *key);
                    members.into_iter().enumerate().try_for_each(member)?;
                } else {
                    self.members().enumerate().try_for_each(member)?;
                }
                f.write_char('}')
            }
        }
    }
}

impl fmt::Display for Json<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, false)
    }
}
