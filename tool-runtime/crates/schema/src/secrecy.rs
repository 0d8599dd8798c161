//! Which parts of a value a schema marks as secret, with `writeOnly` or `format: password`.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use crate::check::same_words;
use crate::json::{Document, Json, MAX_NESTING, Node};
use crate::pattern::{PATTERN_ROOM, Pattern};
use crate::position::{Position, entries, item_schema, objects, target};

/// How many times JSON inside a string is looked into.
const MAX_QUOTINGS: usize = 8;

/// Finds the secrets in the values of one schema. What is secret in any alternative is secret in all.
#[derive(Debug)]
pub struct Secrecy {
    schema: Value,
    patterns: HashMap<String, Pattern>,
}

impl Secrecy {
    /// `None` if the schema marks nothing as secret.
    pub fn of(schema: &Value) -> Option<Self> {
        objects(schema).find(|schema| marks_secret(schema))?;
        let mut room = PATTERN_ROOM;
        let patterns = objects(schema)
            .flat_map(|schema| entries(&schema["patternProperties"]))
            .filter_map(|(source, _)| Some((source.clone(), Pattern::new(source, &mut room).ok()?)))
            .collect();
        let schema = schema.clone();
        Some(Self { schema, patterns })
    }

    /// A copy of a valid value, with the text `mask` in place of each secret.
    pub fn masked(&self, original: &Document<'_>, mask: &str) -> Document<'static> {
        let mut copy = original.clone().into_owned();
        let mask = Node::Text(copy.add_text(mask));
        let root = Position::root(&self.schema);
        let root = self.mask(original.root(), &root, &mut copy, mask);
        copy.set_root(root);
        copy
    }

    fn mask(
        &self,
        value: Json<'_>,
        at: &Position<'_>,
        copy: &mut Document<'_>,
        mask: Node,
    ) -> Node {
        match value.node() {
            node if node == Node::Null || at.schemas.is_empty() => node,
            _ if is_secret(at) => mask,
            Node::Array(_) => {
                let items: Vec<_> = (value.items().enumerate())
                    .map(|(index, item)| self.mask(item, &self::item(at, index), copy, mask))
                    .collect();
                Node::Array(copy.add_children(items))
            }
            Node::Object(_) => {
                let mut children = Vec::new();
                for (key, value) in value.members() {
                    let value = self.mask(value, &self.member(at, key), copy, mask);
                    children.extend([Node::Text(copy.add_text(key)), value]);
                }
                Node::Object(copy.add_children(children))
            }
            node => node,
        }
    }

    /// The text of each secret in a value, which need not be valid.
    pub fn secrets(&self, value: Json<'_>) -> Vec<String> {
        let mut found = Vec::new();
        let root = Position::root(&self.schema);
        self.gather(value, &root, false, MAX_QUOTINGS, &mut found);
        found
    }

    fn gather(
        &self,
        value: Json<'_>,
        at: &Position<'_>,
        is_in_secret: bool,
        quotings: usize,
        found: &mut Vec<String>,
    ) {
        let is_in_secret = is_in_secret || is_secret(at);
        match value.node() {
            Node::Null => {}
            _ if !is_in_secret && at.schemas.is_empty() => {}
            Node::Array(_) => {
                for (index, value) in value.items().enumerate() {
                    self.gather(value, &item(at, index), is_in_secret, quotings, found);
                }
            }
            Node::Object(_) => {
                for (key, value) in value.members() {
                    if is_in_secret && !at.keys().any(|name| same_words(name, key)) {
                        found.push(key.to_owned());
                    }
                    self.gather(value, &self.member(at, key), is_in_secret, quotings, found);
                }
            }
            // A plain value in place of an object or a list may be the secret that belongs inside.
            _ if !is_in_secret && !self.holds_secret(at) => {}
            Node::Text(_) => {
                let text = value.as_str().unwrap_or_default();
                found.push(text.to_owned());
                if quotings > 0
                    && text.trim_start().starts_with(['{', '['])
                    && let Ok(inner) = Document::parse(text, MAX_NESTING / MAX_QUOTINGS)
                {
                    self.gather(inner.root(), at, is_in_secret, quotings - 1, found);
                }
            }
            _ => found.extend([value.to_string(), value.canonical()]),
        }
    }

    /// A key counts in each spelling that would be taken for it.
    fn member<'s>(&self, at: &Position<'s>, key: &str) -> Position<'s> {
        at.child(|schema| {
            let matches = |source: &str| self.patterns.get(source).map(|found| found.matches(key));
            let patterns = || entries(&schema["patternProperties"]);
            let is_other = schema["properties"].get(key).is_none()
                && patterns().all(|(source, _)| matches(source) != Some(true));
            let others = ["additionalProperties", "unevaluatedProperties"];
            entries(&schema["properties"])
                .filter(|(name, _)| same_words(name, key))
                .chain(patterns().filter(|(source, _)| matches(source) != Some(false)))
                .map(|(_, schema)| schema)
                .chain(
                    others
                        .iter()
                        .filter_map(|name| schema.get(name).filter(|_| is_other)),
                )
                .collect::<Vec<_>>()
        })
    }

    fn holds_secret(&self, at: &Position<'_>) -> bool {
        let (mut pending, mut seen) = (at.schemas.clone(), HashSet::new());
        while let Some(schema) = pending.pop() {
            for inner in objects(schema) {
                if marks_secret(inner) {
                    return true;
                }
                let target = target(&self.schema, &inner["$ref"]);
                pending.extend(target.filter(|target| seen.insert(std::ptr::from_ref(*target))));
            }
        }
        false
    }
}

fn item<'s>(at: &Position<'s>, index: usize) -> Position<'s> {
    at.child(|schema| {
        let others = [schema.get("contains"), schema.get("unevaluatedItems")];
        others
            .into_iter()
            .flatten()
            .chain(item_schema(schema, index))
    })
}

/// A reference that cannot be followed may lead to a secret.
fn is_secret(at: &Position<'_>) -> bool {
    at.is_incomplete || at.schemas.iter().any(|schema| marks_secret(schema))
}

/// Whether a schema's own keywords mark its value as secret.
pub fn marks_secret(schema: &Value) -> bool {
    entries(schema).any(|(name, value)| match name.as_str() {
        "writeOnly" => *value == true,
        "format" => value == "password",
        _ => false,
    })
}
