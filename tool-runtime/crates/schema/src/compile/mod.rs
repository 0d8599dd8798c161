//! Turns a JSON Schema (draft 2020-12) into rules, noting every part that it cannot enforce.

mod error;
mod faultless;
mod keywords;
mod link;

use std::collections::HashMap;

use serde_json::Value;

use super::pattern::PATTERN_ROOM;
use super::rule::{Applied, Rule, RuleId};
use super::types::Types;
pub use error::SchemaError;
pub use faultless::is_faultless;
use keywords::Keywords;

/// Keywords that describe a value without constraining it.
const ANNOTATIONS: [&str; 14] = [
    // An anchor is only a label; a `$ref` to one is refused.
    "$anchor",
    "$comment",
    "$defs",
    "contentEncoding",
    "contentMediaType",
    "contentSchema",
    "default",
    "definitions",
    "deprecated",
    "description",
    "examples",
    "readOnly",
    "title",
    "writeOnly",
];

pub(super) fn compile(schema: &Value) -> (Vec<Rule>, Vec<SchemaError>) {
    let mut compiler = Compiler {
        root: schema,
        rules: Vec::new(),
        queue: Vec::new(),
        targets: HashMap::new(),
        pattern_room: PATTERN_ROOM,
        unchecked: Vec::new(),
    };
    compiler.enqueue(schema, String::new());
    // A queue, since a chain of references can be longer than the stack is deep.
    while let Some((id, schema, path)) = compiler.queue.pop() {
        compiler.rules[id] = compiler.rule(schema, &path);
    }
    let Compiler {
        mut rules,
        mut unchecked,
        ..
    } = compiler;
    if let Err(message) = link::link(&mut rules) {
        let path = String::new();
        unchecked.push(SchemaError { path, message });
        rules = vec![Rule::of_types(Types::ANY)];
    }
    if !unchecked.is_empty() {
        rules.iter_mut().for_each(drop_negations);
    }
    (rules, unchecked)
}

/// With a keyword skipped, a subschema accepts too much; under a negation that would make the
/// whole refuse too much.
pub(super) fn drop_negations(rule: &mut Rule) {
    rule.applied.retain_mut(|applied| {
        if let Applied::Union { exclusive, .. } = applied {
            *exclusive = false;
        }
        !matches!(applied, Applied::Not(_) | Applied::If { .. })
    });
    if let Some(array) = &mut rule.array {
        array.contains = None;
    }
}

struct Compiler<'s> {
    root: &'s Value,
    rules: Vec<Rule>,
    queue: Vec<(RuleId, &'s Value, String)>,
    /// The rule for each pointer that a `$ref` has named.
    targets: HashMap<String, RuleId>,
    pattern_room: usize,
    unchecked: Vec<SchemaError>,
}

impl<'s> Compiler<'s> {
    fn add(&mut self, rule: Rule) -> RuleId {
        self.rules.push(rule);
        self.rules.len() - 1
    }

    fn enqueue(&mut self, schema: &'s Value, path: String) -> RuleId {
        let id = self.add(Rule::of_types(Types::ANY));
        self.queue.push((id, schema, path));
        id
    }

    fn skip(&mut self, path: String, message: impl Into<String>) {
        let message = message.into();
        self.unchecked.push(SchemaError { path, message });
    }

    fn rule(&mut self, schema: &'s Value, path: &str) -> Rule {
        match schema {
            Value::Bool(false) => return Rule::of_types(Types::NONE),
            Value::Bool(true) => {}
            Value::Object(keywords) if keywords.contains_key("$id") && !path.is_empty() => {
                self.skip(format!("{path}/$id"), "`$id` is supported only at the root");
            }
            Value::Object(keywords) => {
                let is_constraint = |name: &str| {
                    !ANNOTATIONS.contains(&name) && !name.starts_with("x-") && name != "$id"
                };
                let keywords = keywords.iter().map(|(name, value)| (name.as_str(), value));
                let unread = keywords.filter(|(name, _)| is_constraint(name)).collect();
                return Keywords::new(self, path, unread).into_rule();
            }
            _ => self.skip(path.to_owned(), "a schema must be an object or a boolean"),
        }
        Rule::of_types(Types::ANY)
    }

    /// The rule that a reference within this schema points to.
    fn resolve(&mut self, reference: &str) -> Option<RuleId> {
        let pointer = local_pointer(reference)?;
        if pointer.is_empty() {
            return Some(0);
        }
        if let Some(&id) = self.targets.get(&pointer) {
            return Some(id);
        }
        let id = self.enqueue(self.root.pointer(&pointer)?, pointer.clone());
        self.targets.insert(pointer, id);
        Some(id)
    }
}

/// The JSON pointer that a `$ref` into its own schema stands for.
pub fn local_pointer(reference: &str) -> Option<String> {
    let decoded = percent_encoding::percent_decode_str(reference.strip_prefix('#')?);
    decoded.decode_utf8().ok().map(Into::into)
}
