//! Shows that every value of one schema passes another, or says where it cannot.
//!
//! The first schema is split into cases of one type each, and every keyword of the second must then
//! follow from the case. Ignoring a keyword of the first only makes that harder, so it is always sound.

use serde_json::Value;

use super::scalars;
use super::side::{Side, listed, types};
use crate::position::{entries, list};
use crate::types::Types;
use crate::wording::excerpt;

/// Unions multiply, so a small schema can stand for more cases than can be tried.
pub(super) const MAX_STEPS: usize = 200_000;
const MAX_DEPTH: usize = 128;

const KINDS: [Types; 7] = [
    Types::STRING,
    Types::INTEGER,
    Types::FRACTION,
    Types::BOOLEAN,
    Types::ARRAY,
    Types::OBJECT,
    Types::NULL,
];

/// A place at which the second schema may refuse what the first accepts.
pub(super) struct Gap {
    pub(super) path: String,
    pub(super) lack: Lack,
}

pub(super) enum Lack {
    /// It refuses these values.
    Values(String),
    /// It refuses an object without this key.
    Absence,
    /// There is no telling what this keyword does.
    Proof(String),
}

/// The values of one type that pass all of `parts`.
#[derive(Clone, Copy)]
pub(super) struct Case<'c, 's> {
    pub(super) parts: &'c [&'s Value],
    pub(super) kind: Types,
    pub(super) path: &'c str,
}

pub(super) struct Inclusion<'c, 's> {
    pub(super) inner: &'c Side<'s>,
    pub(super) outer: &'c Side<'s>,
    /// The comparisons in progress. Meeting one again, deeper in the value, adds nothing to it.
    open: Vec<(Vec<*const Value>, *const Value)>,
    steps: usize,
    depth: usize,
}

pub(super) fn gaps<'s>(inner: &Side<'s>, outer: &Side<'s>) -> Vec<Gap> {
    let mut inclusion = Inclusion {
        inner,
        outer,
        open: Vec::new(),
        steps: 0,
        depth: 0,
    };
    inclusion.within(vec![inner.root], outer.root, "")
}

impl<'s> Inclusion<'_, 's> {
    /// Compares the values that pass all of `parts` with `outer`.
    pub(super) fn within(
        &mut self,
        parts: Vec<&'s Value>,
        outer: &'s Value,
        path: &str,
    ) -> Vec<Gap> {
        let parts = self.inner.conjuncts(parts);
        let mut addresses = Vec::from_iter(parts.iter().copied().map(std::ptr::from_ref));
        addresses.sort();
        let comparison = (addresses, std::ptr::from_ref(outer));
        if self.open.contains(&comparison) || parts.iter().any(|part| self.is_same(part, outer)) {
            return Vec::new();
        }
        self.open.push(comparison);
        let gaps = self.split(&parts, &[], outer, path);
        self.open.pop();
        gaps
    }

    /// Takes the alternatives of each union that is not among `settled` in turn.
    fn split(
        &mut self,
        parts: &[&'s Value],
        settled: &[&'s Value],
        outer: &'s Value,
        path: &str,
    ) -> Vec<Gap> {
        let union = (parts.iter())
            .flat_map(|part| [&part["anyOf"], &part["oneOf"]])
            .find(|union| {
                union.is_array() && !settled.iter().any(|done| std::ptr::eq(*done, *union))
            });
        let Some(union) = union else {
            return self.cases(parts, outer, path);
        };
        let settled = [settled, &[union]].concat();
        let mut gaps = Vec::new();
        for branch in list(union) {
            let parts = self.inner.conjuncts([parts, &[branch]].concat());
            gaps.extend(self.step(path, |this| this.split(&parts, &settled, outer, path)));
        }
        gaps
    }

    fn cases(&mut self, parts: &[&'s Value], outer: &'s Value, path: &str) -> Vec<Gap> {
        let possible = parts.iter().fold(Types::ANY, |all, part| all & types(part));
        if possible == Types::NONE {
            return Vec::new();
        }
        if let Some(values) = parts.iter().find_map(|part| listed(part)) {
            return self.values(parts, values, outer, path);
        }
        let refused = KINDS.into_iter().filter(|kind| !types(outer).meets(*kind));
        let refused = refused.fold(Types::NONE, |all, kind| all | kind) & possible;
        let mut gaps = Vec::new();
        if refused != Types::NONE {
            gaps.push(Gap::of_types(path, refused));
        }
        for kind in KINDS {
            let case = Case { parts, kind, path };
            gaps.extend(match kind {
                _ if !possible.meets(kind) || refused.meets(kind) => continue,
                Types::NULL => self.values(parts, &[Value::Null], outer, path),
                Types::BOOLEAN => self.values(parts, &[true.into(), false.into()], outer, path),
                _ => self.case(case, outer),
            });
        }
        gaps
    }

    fn values(
        &self,
        parts: &[&'s Value],
        values: &[Value],
        outer: &'s Value,
        path: &str,
    ) -> Vec<Gap> {
        let gap = |value| {
            let verdict = self.outer.accepts(outer, value);
            let is_valid = |part: &&'s Value| self.inner.accepts(part, value) != Some(false);
            let text = || excerpt(&Value::to_string(value), 60);
            (verdict != Some(true) && parts.iter().all(is_valid)).then(|| match verdict {
                Some(_) => Gap::new(path, Lack::Values(text())),
                None => Gap::new(path, Lack::Proof(format!("the rule for {}", text()))),
            })
        };
        values.iter().filter_map(gap).collect()
    }

    fn case(&mut self, case: Case<'_, 's>, outer: &'s Value) -> Vec<Gap> {
        if !types(outer).meets(case.kind) {
            return vec![Gap::of_types(case.path, case.kind)];
        }
        self.step(case.path, |this| {
            let mut gaps = match case.kind {
                Types::ARRAY => this.items(case, outer),
                Types::OBJECT => this.members(case, outer),
                _ => Vec::new(),
            };
            for (keyword, value) in entries(outer) {
                gaps.extend(this.keyword(case, outer, keyword, value));
            }
            gaps
        })
    }

    fn keyword(
        &mut self,
        case: Case<'_, 's>,
        outer: &'s Value,
        keyword: &str,
        value: &'s Value,
    ) -> Vec<Gap> {
        let undecided = || vec![Gap::new(case.path, Lack::Proof(format!("`{keyword}`")))];
        // These mean something only together.
        let group: &[&str] = match keyword {
            "if" | "then" | "else" => &["if", "then", "else"],
            "contains" | "minContains" | "maxContains" => {
                &["contains", "minContains", "maxContains"]
            }
            _ => &[keyword],
        };
        let is_kept = |this: &Self| {
            let has_same = |part: &'s Value, name: &str| match (part.get(name), outer.get(name)) {
                (Some(ours), Some(theirs)) => this.is_same(ours, theirs),
                (ours, theirs) => ours == theirs,
            };
            (case.parts.iter()).any(|part| group.iter().all(|name| has_same(part, name)))
        };
        match keyword {
            _ if !applies_to(keyword).meets(case.kind) => Vec::new(),
            "$ref" => match self.outer.target(value) {
                Some(target) => self.case(case, target),
                None => undecided(),
            },
            "$dynamicRef" | "$recursiveRef" => undecided(),
            "unevaluatedProperties" | "unevaluatedItems" => {
                match case.parts.iter().any(|part| self.is_same(part, outer)) {
                    true => Vec::new(),
                    false => undecided(),
                }
            }
            _ if is_kept(self) => Vec::new(),
            "allOf" => (list(value).iter())
                .flat_map(|part| self.case(case, part))
                .collect(),
            "anyOf" => self.union(case, list(value), false),
            "oneOf" => self.union(case, list(value), true),
            "required" => case.newly_required(value),
            "propertyNames" => self.keys(case, value),
            _ => match scalars::refused(case, keyword, value) {
                Ok(None) => Vec::new(),
                Ok(Some(values)) => vec![Gap::new(case.path, Lack::Values(values))],
                Err(scalars::Undecided) => undecided(),
            },
        }
    }

    /// One alternative must take the whole case. If none does, the closest says what is lost.
    fn union(&mut self, case: Case<'_, 's>, branches: &'s [Value], is_exclusive: bool) -> Vec<Gap> {
        let candidates = branches
            .iter()
            .filter(|branch| !self.excludes(case, branch));
        let candidates: Vec<_> = candidates.collect();
        let mut closest: Option<Vec<Gap>> = None;
        for branch in &candidates {
            let gaps = self.case(case, branch);
            if gaps.is_empty() && is_exclusive && candidates.len() > 1 {
                return vec![Gap::new(case.path, Lack::Proof("`oneOf`".into()))];
            } else if gaps.is_empty() {
                return gaps;
            } else if closest.as_ref().is_none_or(|best| gaps.len() < best.len()) {
                closest = Some(gaps);
            }
        }
        closest.unwrap_or_else(|| match case.alternative() {
            Some(alternative) => vec![Gap::new(case.path, Lack::Values(alternative))],
            None => vec![Gap::of_types(case.path, case.kind)],
        })
    }

    fn is_same(&self, inner: &'s Value, outer: &Value) -> bool {
        self.inner.has_same(inner, self.outer, outer)
    }

    fn step(&mut self, path: &str, work: impl FnOnce(&mut Self) -> Vec<Gap>) -> Vec<Gap> {
        self.steps += 1;
        if self.steps > MAX_STEPS || self.depth > MAX_DEPTH {
            return vec![Gap::new(
                path,
                Lack::Proof("a very intricate schema".into()),
            )];
        }
        self.depth += 1;
        let gaps = work(self);
        self.depth -= 1;
        gaps
    }
}

impl Gap {
    pub(super) fn new(path: &str, lack: Lack) -> Self {
        let path = path.to_owned();
        Self { path, lack }
    }

    fn of_types(path: &str, types: Types) -> Self {
        let values = match types {
            Types::ANY => "any value".into(),
            Types::FRACTION => "a number with a fraction".into(),
            _ => types.to_string(),
        };
        Self::new(path, Lack::Values(values))
    }
}

/// The types that a keyword constrains. None for those that are dealt with apart, or constrain nothing.
fn applies_to(keyword: &str) -> Types {
    match keyword {
        "type"
        | "nullable"
        | "$defs"
        | "definitions"
        | "$anchor"
        | "$id"
        | "properties"
        | "patternProperties"
        | "additionalProperties"
        | "prefixItems"
        | "items"
        | "additionalItems" => Types::NONE,
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" | "multipleOf" => {
            Types::NUMBER
        }
        "minLength" | "maxLength" | "pattern" | "format" => Types::STRING,
        "minItems" | "maxItems" | "uniqueItems" | "contains" | "minContains" | "maxContains"
        | "unevaluatedItems" => Types::ARRAY,
        "required"
        | "minProperties"
        | "maxProperties"
        | "propertyNames"
        | "dependentRequired"
        | "dependentSchemas"
        | "dependencies"
        | "unevaluatedProperties" => Types::OBJECT,
        _ => Types::ANY,
    }
}
