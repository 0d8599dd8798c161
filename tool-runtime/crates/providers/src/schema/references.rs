//! Follows a schema's `$ref`s, and bounds the work of writing them out.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

/// About a million tokens, which no model has room for.
pub(super) const MOST_COPIED: usize = 4 << 20;

pub(super) struct References<'a> {
    /// Counts a byte of JSON copied, or a subschema searched, as one.
    spent: usize,
    root: &'a Value,
    is_recursive: BTreeMap<String, bool>,
    /// The recursive targets met so far: each reference, and its name under the new `$defs`.
    kept: Vec<(String, String)>,
}

impl<'a> References<'a> {
    pub(super) fn new(root: &'a Value) -> Self {
        Self {
            spent: 0,
            root,
            is_recursive: BTreeMap::new(),
            kept: Vec::new(),
        }
    }

    pub(super) fn target(&self, reference: &str) -> Option<&'a Value> {
        self.root
            .pointer(&tool_runtime_schema::local_pointer(reference)?)
    }

    pub(super) fn is_exhausted(&self) -> bool {
        self.spent > MOST_COPIED
    }

    /// A copy of a part of the schema; `null` once there have been too many.
    pub(super) fn copy(&mut self, part: &Value) -> Value {
        if self.is_exhausted() {
            return Value::Null;
        }
        self.spent += part.to_string().len();
        part.clone()
    }

    /// Whether the target leads back to itself, and so cannot be written out in place.
    pub(super) fn is_recursive(&mut self, reference: &str) -> bool {
        if let Some(&known) = self.is_recursive.get(reference) {
            return known;
        }
        let mut reached = BTreeSet::new();
        let mut open = vec![reference];
        while let Some(next) = open.pop()
            && !reached.contains(reference)
            && !self.is_exhausted()
        {
            let inside = self
                .target(next)
                .map(tool_runtime_schema::descendants)
                .unwrap_or_default();
            self.spent += next.len() + inside.len();
            let inside = inside
                .into_iter()
                .filter_map(|schema| schema.get("$ref")?.as_str());
            open.extend(inside.filter(|found| reached.insert(*found)));
        }
        let recursive = reached.contains(reference);
        self.is_recursive.insert(reference.to_owned(), recursive);
        recursive
    }

    /// Keeps the target under `$defs`, and returns the reference to it there.
    pub(super) fn keep(&mut self, reference: &str) -> String {
        if let Some((_, name)) = self.kept.iter().find(|(kept, _)| kept == reference) {
            return format!("#/$defs/{name}");
        }
        let mut name = reference
            .rsplit_once('/')
            .map_or("Root", |(_, last)| last)
            .to_owned();
        name.retain(|letter| letter.is_ascii_alphanumeric());
        if name.is_empty() || self.kept.iter().any(|(_, taken)| *taken == name) {
            name = format!("{name}_{}", self.kept.len());
        }
        self.kept.push((reference.to_owned(), name));
        self.keep(reference)
    }

    /// The name and target of the `index`th kept reference.
    pub(super) fn kept(&self, index: usize) -> Option<(String, &'a Value)> {
        let (reference, name) = self.kept.get(index)?;
        Some((name.clone(), self.target(reference)?))
    }
}
