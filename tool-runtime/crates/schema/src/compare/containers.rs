//! Compares what is inside objects and arrays.

use std::collections::HashSet;
use std::sync::LazyLock;

use serde_json::{Value, json};

use super::inclusion::{Case, Gap, Inclusion, Lack};
use super::side::{listed, types};
use crate::position::{entries, item_schema, item_schemas, list};
use crate::types::Types;
use crate::wording::child_path;

static TEXT: LazyLock<Value> = LazyLock::new(|| json!({ "type": "string" }));

impl<'s> Inclusion<'_, 's> {
    pub(super) fn items(&mut self, case: Case<'_, 's>, outer: &'s Value) -> Vec<Gap> {
        let prefixes = case
            .parts
            .iter()
            .chain([&outer])
            .map(|schema| item_schemas(schema).0.len());
        let rest = prefixes.max().unwrap_or_default();
        let most = case.counts("maxItems").min().unwrap_or(u64::MAX);
        let mut gaps = Vec::new();
        for index in (0..=rest).take_while(|index| (*index as u64) < most) {
            let parts = case
                .parts
                .iter()
                .filter_map(|part| item_schema(part, index));
            let segment = if index < rest {
                index.to_string()
            } else {
                "*".into()
            };
            if let Some(outer) = item_schema(outer, index) {
                gaps.extend(self.within(parts.collect(), outer, &child_path(case.path, &segment)));
            }
        }
        gaps
    }

    pub(super) fn members(&mut self, case: Case<'_, 's>, outer: &'s Value) -> Vec<Gap> {
        let (mut gaps, mut seen) = (Vec::new(), HashSet::new());
        let declared = case
            .parts
            .iter()
            .chain([&outer])
            .flat_map(|schema| entries(&schema["properties"]));
        for (key, _) in declared.filter(|(key, _)| seen.insert(*key)) {
            let path = child_path(case.path, key);
            let Some(schemas) = self.outer.member(outer, key) else {
                return vec![Gap::new(
                    case.path,
                    Lack::Proof("`patternProperties`".into()),
                )];
            };
            for schema in schemas {
                gaps.extend(self.within(self.member(case, key), schema, &path));
            }
        }
        // What is left are the keys that neither schema declares.
        let path = child_path(case.path, "*");
        let patterns = &outer["patternProperties"];
        for (source, schema) in entries(patterns) {
            let parts = case
                .parts
                .iter()
                .filter_map(|part| match part.get("patternProperties") {
                    Some(own) => own.get(source),
                    None => part.get("additionalProperties"),
                });
            gaps.extend(self.within(parts.collect(), schema, &path));
        }
        if let Some(schema) = outer.get("additionalProperties") {
            let parts = case.parts.iter().filter_map(|part| {
                let mut own = entries(&part["patternProperties"]);
                let is_other = own.all(|(source, _)| patterns.get(source).is_some());
                part.get("additionalProperties").filter(|_| is_other)
            });
            gaps.extend(self.within(parts.collect(), schema, &path));
        }
        gaps
    }

    pub(super) fn keys(&mut self, case: Case<'_, 's>, outer: &'s Value) -> Vec<Gap> {
        let parts = case
            .parts
            .iter()
            .filter_map(|part| part.get("propertyNames"));
        let mut gaps = self.within(parts.chain([&*TEXT]).collect(), outer, case.path);
        for gap in &mut gaps {
            if let Lack::Values(values) = &mut gap.lack {
                *values = format!("an object with a key that is {values}");
            }
        }
        gaps
    }

    /// Whether no value of the case can pass `branch`: by its type, its tag or its keys.
    pub(super) fn excludes(&self, case: Case<'_, 's>, branch: &'s Value) -> bool {
        self.outer.conjuncts(vec![branch]).into_iter().any(|outer| {
            let has_other_tag = |key: &str| {
                let own = self.inner.conjuncts(self.member(case, key));
                let values = own.into_iter().find_map(listed);
                (self.outer.member(outer, key).into_iter().flatten()).any(|schema| {
                    let is_refused = |value| self.outer.accepts(schema, value) == Some(false);
                    values.is_some_and(|values| values.iter().all(is_refused))
                })
            };
            let is_forbidden = |key| self.member(case, key).iter().any(|own| **own == false);
            // Were it the only difference, a new required key would be better reported as that.
            let needs_other_key = required(outer).any(is_forbidden)
                && case
                    .required()
                    .all(|key| outer["properties"].get(key).is_none())
                && case.required().next().is_some();
            let is_other_type = |value: &Value| match value {
                Value::String(_) => case.kind != Types::STRING,
                Value::Null | Value::Bool(_) => true,
                _ => false,
            };
            !types(outer).meets(case.kind)
                || listed(outer).is_some_and(|values| values.iter().all(is_other_type))
                || case.kind == Types::OBJECT
                    && (needs_other_key || case.required().any(has_other_tag))
        })
    }

    fn member(&self, case: Case<'_, 's>, key: &str) -> Vec<&'s Value> {
        let each = case
            .parts
            .iter()
            .filter_map(|part| self.inner.member(part, key));
        each.flatten().collect()
    }
}

impl<'s> Case<'_, 's> {
    pub(super) fn counts(self, keyword: &str) -> impl Iterator<Item = u64> {
        self.parts
            .iter()
            .filter_map(move |part| part[keyword].as_u64())
    }

    pub(super) fn newly_required(self, keys: &Value) -> Vec<Gap> {
        (list(keys).iter().filter_map(Value::as_str))
            .filter(|key| !self.required().any(|own| own == *key))
            .map(|key| Gap::new(&child_path(self.path, key), Lack::Absence))
            .collect()
    }

    /// Words that tell an object from the other alternatives of its union.
    pub(super) fn alternative(self) -> Option<String> {
        let tagged = |key: &str| {
            let mut values = self
                .parts
                .iter()
                .filter_map(|part| listed(&part["properties"][key]));
            Some(format!(
                "an object whose `{key}` is {}",
                values.next()?.first()?
            ))
        };
        let first = self
            .required()
            .next()
            .filter(|_| self.kind == Types::OBJECT)?;
        Some(
            self.required()
                .find_map(tagged)
                .unwrap_or_else(|| format!("an object with `{first}`")),
        )
    }

    fn required(self) -> impl Iterator<Item = &'s str> {
        self.parts.iter().flat_map(|part| required(part))
    }
}

fn required(schema: &Value) -> impl Iterator<Item = &str> {
    list(&schema["required"]).iter().filter_map(Value::as_str)
}
