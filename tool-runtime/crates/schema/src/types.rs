//! Sets of JSON types.

use std::fmt;
use std::ops::{BitAnd, BitOr};

use crate::json::{Document, Node};

/// The types that a schema allows. A number is either an integer or a fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Types(u8);

impl Types {
    pub(super) const NONE: Self = Self(0);
    pub(super) const NULL: Self = Self(1);
    pub(super) const BOOLEAN: Self = Self(1 << 1);
    pub(super) const INTEGER: Self = Self(1 << 2);
    pub(super) const FRACTION: Self = Self(1 << 3);
    pub(super) const STRING: Self = Self(1 << 4);
    pub(super) const ARRAY: Self = Self(1 << 5);
    pub(super) const OBJECT: Self = Self(1 << 6);
    pub(super) const NUMBER: Self = Self(Self::INTEGER.0 | Self::FRACTION.0);
    /// What a decimal type takes, or an optional one.
    pub(super) const DECIMAL: Self = Self(Self::NUMBER.0 | Self::STRING.0 | Self::NULL.0);
    pub(super) const ANY: Self = Self(0x7F);

    const NAMES: [(Self, &str, &str); 7] = [
        (Self::STRING, "string", "a string"),
        (Self::NUMBER, "number", "a number"),
        (Self::INTEGER, "integer", "an integer"),
        (Self::BOOLEAN, "boolean", "true or false"),
        (Self::ARRAY, "array", "an array"),
        (Self::OBJECT, "object", "an object"),
        (Self::NULL, "null", "null"),
    ];

    pub(super) fn named(name: &str) -> Option<Self> {
        let found = Self::NAMES.iter().find(|(_, known, _)| *known == name);
        found.map(|(types, ..)| *types)
    }

    #[inline]
    pub(super) fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Whether the node has one of these types.
    #[inline(always)]
    pub(super) fn admit(self, node: Node, document: &Document<'_>) -> bool {
        self.meets(match node {
            Node::Null => Self::NULL,
            Node::True | Node::False => Self::BOOLEAN,
            Node::Int(_) => Self::INTEGER,
            Node::Number(_) | Node::Rounded(_) if self & Self::NUMBER == Self::NUMBER => {
                Self::NUMBER
            }
            Node::Number(_) | Node::Rounded(_) => Self::of_number(node, document),
            Node::Text(_) => Self::STRING,
            Node::Array(_) => Self::ARRAY,
            Node::Object(_) => Self::OBJECT,
        })
    }

    /// The one type that the node has.
    pub(super) fn of(node: Node, document: &Document<'_>) -> Self {
        let mut singles = (0..7).map(|bit| Self(1 << bit));
        singles
            .find(|types| types.admit(node, document))
            .unwrap_or(Self::NONE)
    }

    #[inline(never)]
    fn of_number(node: Node, document: &Document<'_>) -> Self {
        match document.view(node).as_decimal() {
            Some(number) if number.is_whole() => Self::INTEGER,
            _ => Self::FRACTION,
        }
    }
}

impl BitOr for Types {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Types {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

/// Such as "an integer or null".
impl fmt::Display for Types {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rest = *self;
        for (types, _, words) in Self::NAMES {
            let is_listed = types != Self::NUMBER || rest.meets(Self::FRACTION);
            if rest.meets(types) && is_listed {
                f.write_str(if rest == *self { "" } else { " or " })?;
                f.write_str(words)?;
                rest.0 &= !types.0;
            }
        }
        Ok(())
    }
}
