//! One of the two schemas being compared.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use crate::json::{Document, MAX_NESTING};
use crate::pattern::{PATTERN_ROOM, Pattern};
use crate::position::{entries, list, objects, target};
use crate::types::Types;
use crate::{CheckLimits, Checker, LABELS, Reading, descendants, subschemas_mut};

pub(super) struct Side<'s> {
    pub(super) root: &'s Value,
    /// An `$id` below the root changes what references mean.
    has_inner_ids: bool,
    patterns: HashMap<&'s str, Pattern>,
    /// Each with whether it checks all of its subschema.
    checkers: RefCell<HashMap<*const Value, (Checker, bool)>>,
}

impl<'s> Side<'s> {
    pub(super) fn new(root: &'s Value) -> Self {
        let mut room = PATTERN_ROOM;
        let patterns = objects(root)
            .flat_map(|schema| entries(&schema["patternProperties"]))
            .filter_map(|(source, _)| Some((&**source, Pattern::new(source, &mut room).ok()?)));
        Self {
            root,
            has_inner_ids: descendants(root)[1..]
                .iter()
                .any(|schema| schema["$id"].is_string()),
            patterns: patterns.collect(),
            checkers: RefCell::default(),
        }
    }

    pub(super) fn target(&self, reference: &Value) -> Option<&'s Value> {
        target(self.root, reference).filter(|_| !self.has_inner_ids)
    }

    /// The schemas, and those that they bring in through `allOf` and `$ref`.
    pub(super) fn conjuncts(&self, mut pending: Vec<&'s Value>) -> Vec<&'s Value> {
        let (mut all, mut seen) = (Vec::new(), HashSet::new());
        while let Some(schema) = pending.pop() {
            if seen.insert(std::ptr::from_ref(schema)) {
                all.push(schema);
                pending.extend(
                    list(&schema["allOf"])
                        .iter()
                        .chain(self.target(&schema["$ref"])),
                );
            }
        }
        all
    }

    /// The schemas that an object's value under `key` must pass, unless a pattern cannot be run.
    pub(super) fn member(&self, schema: &'s Value, key: &str) -> Option<Vec<&'s Value>> {
        let mut found = Vec::from_iter(schema["properties"].get(key));
        for (source, schema) in entries(&schema["patternProperties"]) {
            found.extend(self.patterns.get(&**source)?.matches(key).then_some(schema));
        }
        if found.is_empty() {
            found.extend(schema.get("additionalProperties"));
        }
        Some(found)
    }

    /// Whether a subschema accepts a value, if that is known.
    pub(super) fn accepts(&self, schema: &'s Value, value: &Value) -> Option<bool> {
        let mut checkers = self.checkers.borrow_mut();
        let (checker, is_whole) = checkers.entry(schema).or_insert_with(|| {
            let (checker, unchecked) = Checker::compile(&self.standalone(schema));
            (checker, unchecked.is_empty())
        });
        let mut document = Document::parse(value.to_string(), MAX_NESTING).ok()?;
        let limits = CheckLimits {
            issues: 1,
            nesting: MAX_NESTING,
        };
        match checker.check(&mut document, Reading::Exact, limits) {
            Ok(()) => is_whole.then_some(true),
            Err(_) => Some(false),
        }
    }

    /// A subschema together with whatever it refers to.
    fn standalone(&self, schema: &Value) -> Value {
        fn repoint(value: &mut Value) {
            match value {
                Value::Array(items) => items.iter_mut().for_each(repoint),
                Value::Object(members) => {
                    if let Some(Value::String(reference)) = members.get_mut("$ref") {
                        *reference = reference.replacen('#', "#/$defs/root", 1);
                    }
                    members.values_mut().for_each(repoint);
                }
                _ => {}
            }
        }
        if !objects(schema).any(|inner| inner["$ref"].is_string()) {
            return schema.clone();
        }
        let mut whole = json!({ "allOf": [schema], "$defs": { "root": self.root } });
        repoint(&mut whole);
        whole
    }

    /// Whether `ours` is spelled as `theirs` is in `other`, and so is all that they refer to.
    pub(super) fn has_same(&self, ours: &'s Value, other: &Self, theirs: &Value) -> bool {
        if ours != theirs {
            return false;
        }
        let (mut pending, mut seen) = (vec![ours], HashSet::new());
        while let Some(schema) = pending.pop() {
            for inner in objects(schema) {
                if inner["$dynamicRef"].is_string() || inner["$recursiveRef"].is_string() {
                    return false;
                }
                let reference = &inner["$ref"];
                if reference.as_str().is_some_and(|text| seen.insert(text)) {
                    match (self.target(reference), other.target(reference)) {
                        (Some(ours), Some(theirs)) if ours == theirs => pending.push(ours),
                        _ => return false,
                    }
                }
            }
        }
        true
    }
}

/// The types that a schema's own keywords allow.
pub(super) fn types(schema: &Value) -> Types {
    let refuses_all =
        *schema == false || schema["not"].as_object().is_some_and(|not| not.is_empty());
    let named = |name: &Value| name.as_str().and_then(Types::named).unwrap_or(Types::ANY);
    let stated = match &schema["type"] {
        _ if refuses_all => return Types::NONE,
        Value::Array(names) => names
            .iter()
            .fold(Types::NONE, |all, name| all | named(name)),
        name => named(name),
    };
    // OpenAPI's spelling.
    match schema["nullable"] == true {
        true => stated | Types::NULL,
        false => stated,
    }
}

/// The only values that a schema's own keywords allow, if it lists them.
pub(super) fn listed(schema: &Value) -> Option<&[Value]> {
    let constant = schema.get("const").map(std::slice::from_ref);
    constant.or(schema["enum"].as_array().map(Vec::as_slice))
}

/// The schema without the keywords that only describe.
pub(super) fn unlabelled(schema: &Value) -> Value {
    const NOTES: [&str; 7] = [
        "$comment",
        "$schema",
        "contentEncoding",
        "contentMediaType",
        "contentSchema",
        "readOnly",
        "writeOnly",
    ];
    fn strip(schema: &mut Value) {
        if let Value::Object(keywords) = schema {
            keywords.retain(|name, _| {
                !LABELS.contains(&&**name) && !NOTES.contains(&&**name) && !name.starts_with("x-")
            });
            subschemas_mut(keywords).for_each(|(_, child)| strip(child));
        }
    }
    let mut schema = schema.clone();
    strip(&mut schema);
    if let Value::Object(root) = &mut schema {
        root.remove("$id");
    }
    schema
}
