//! A compiled schema.

use serde_json::Value;

use super::check::Walk;
use super::compile::{SchemaError, compile, drop_negations};
use super::reading::{CheckLimits, Reading};
use super::rule::{Applied, Obvious, Rule};
use crate::Issue;
use crate::json::Document;

/// Holds values to one schema.
#[derive(Debug)]
pub struct Checker {
    rules: Vec<Rule>,
    /// Whether two paths through the schema can reach one reference with one value.
    branches: bool,
}

impl Checker {
    /// Compiles what it can of a schema, and lists the rest. The checker never refuses a value that
    /// the whole schema accepts.
    pub fn compile(schema: &Value) -> (Self, Vec<SchemaError>) {
        let (mut rules, unchecked) = compile(schema);
        for rule in &mut rules {
            rule.obvious = Obvious::of(rule);
        }
        let branches = rules.iter().any(|rule| {
            let alone = rule.object.is_none() && rule.array.is_none();
            rule.array
                .as_ref()
                .is_some_and(|array| array.contains.is_some())
                || rule
                    .object
                    .as_ref()
                    .is_some_and(|object| !object.patterns.is_empty())
                || match rule.applied[..] {
                    [] => false,
                    [Applied::Reference(_)] => !alone,
                    _ => true,
                }
        });
        (Self { rules, branches }, unchecked)
    }

    /// The same checker with every `format` as a mere annotation, and so any `pattern` beside one,
    /// which restates it.
    #[must_use]
    pub fn without_formats(mut self) -> Self {
        let mut is_looser = false;
        for string in self.rules.iter_mut().flat_map(|rule| &mut rule.string) {
            if string.format.take().is_some() {
                (string.pattern, is_looser) = (None, true);
            }
        }
        if is_looser {
            self.rules.iter_mut().for_each(drop_negations);
        }
        self
    }

    /// Checks the document's root, replacing it with the converted value if there is one.
    #[inline]
    pub fn check(
        &self,
        document: &mut Document<'_>,
        reading: Reading,
        limits: CheckLimits,
    ) -> Result<(), Vec<Issue>> {
        Walk::new(&self.rules, self.branches, document, limits).run(reading)
    }
}
