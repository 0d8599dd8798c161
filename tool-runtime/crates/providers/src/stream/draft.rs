//! JSON that is still being put together.

use std::fmt;

use indexmap::IndexMap;
use tool_runtime_core::json::{Document, Json, MAX_NESTING, Node, quoted};

/// The levels of a response around a call's arguments, with some to spare.
const ENCLOSING_LEVELS: usize = 16;

/// Unlike a `Value`, it keeps every digit, and its keys in the order in which they came.
/// A value that is used as another type than its own starts again as that type.
#[derive(Default)]
pub(super) enum Draft {
    #[default]
    Null,
    /// JSON to be written as it is.
    Raw(String),
    Text(String),
    Array(Vec<Draft>),
    Object(IndexMap<String, Draft>),
}

impl Draft {
    pub fn object<const N: usize>(members: [(&str, Self); N]) -> Self {
        Self::Object(members.map(|(key, value)| (key.to_owned(), value)).into())
    }

    /// A copy of an object whose members can be changed. What lies in them stays as it came.
    pub fn shallow(object: Json<'_>) -> Self {
        let mut draft = Self::object([]);
        draft.set_members(object, &[]);
        draft
    }

    /// Streamed arguments, for a dialect that has them as an object. What is not JSON stays a string,
    /// so that the model is told what is wrong with it.
    pub fn arguments(text: String) -> Self {
        match Document::parse(text.as_str(), MAX_NESTING - ENCLOSING_LEVELS) {
            Ok(document) => return Self::Raw(document.root().to_string()),
            Err(_) if text.trim().is_empty() => return Self::object([]),
            Err(_) => {}
        }
        Self::Text(text)
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        match self {
            Self::Object(members) => members.get(key),
            _ => None,
        }
    }

    pub fn text_at(&self, key: &str) -> Option<&str> {
        match self.get(key)? {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The member `key`, made if it is missing.
    pub fn member(&mut self, key: &str) -> &mut Self {
        match self {
            Self::Object(members) => {
                let index = members.get_index_of(key);
                let index = index.unwrap_or_else(|| members.insert_full(key.into(), Self::Null).0);
                &mut members[index]
            }
            _ => {
                *self = Self::object([]);
                self.member(key)
            }
        }
    }

    pub fn items(&mut self) -> &mut Vec<Self> {
        if let Self::Raw(json) = self
            && let Ok(document) = Document::parse(json.clone(), MAX_NESTING)
        {
            *self = Self::Array(document.root().items().map(Self::from).collect());
        }
        match self {
            Self::Array(items) => items,
            _ => {
                *self = Self::Array(Vec::new());
                self.items()
            }
        }
    }

    pub fn text(&mut self) -> &mut String {
        match self {
            Self::Text(text) => text,
            _ => {
                *self = Self::Text(String::new());
                self.text()
            }
        }
    }

    /// Sets each of `object`'s members, except those named.
    pub fn set_members(&mut self, object: Json<'_>, except: &[&str]) {
        for (key, value) in object.members().filter(|(key, _)| !except.contains(key)) {
            *self.member(key) = value.into();
        }
    }
}

impl From<&str> for Draft {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<Json<'_>> for Draft {
    fn from(json: Json<'_>) -> Self {
        match json.as_str() {
            Some(text) => text.into(),
            None if json.node() == Node::Null => Self::Null,
            None => Self::Raw(json.to_string()),
        }
    }
}

impl fmt::Display for Draft {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let comma = |index| if index == 0 { "" } else { "," };
        match self {
            Self::Null => f.write_str("null"),
            Self::Raw(json) => f.write_str(json),
            Self::Text(text) => f.write_str(&quoted(text)),
            Self::Array(items) => {
                f.write_str("[")?;
                for (index, item) in items.iter().enumerate() {
                    write!(f, "{}{item}", comma(index))?;
                }
                f.write_str("]")
            }
            Self::Object(members) => {
                f.write_str("{")?;
                for (index, (key, value)) in members.iter().enumerate() {
                    write!(f, "{}{}:{value}", comma(index), quoted(key))?;
                }
                f.write_str("}")
            }
        }
    }
}
