//! Reads the keywords of one subschema.

use std::ops::RangeInclusive;

use serde_json::{Map, Value};

use super::Compiler;
use crate::format::Format;
use crate::json::{Decimal, Document, MAX_NESTING};
use crate::pattern::Pattern;
use crate::rule::{
    Applied, ArrayRule, Bound, Choices, Names, NumberRule, ObjectRule, OtherKeys, Rule, RuleId,
    StringRule,
};
use crate::types::Types;

/// Drafts in which every keyword that we accept means the same.
const DRAFTS: [&str; 4] = ["draft/2020-12", "draft/2019-09", "draft-07", "draft-06"];

/// Each keyword is taken once, so whatever is left over is one that we do not know.
pub(super) struct Keywords<'c, 's> {
    compiler: &'c mut Compiler<'s>,
    path: &'c str,
    unread: Vec<(&'s str, &'s Value)>,
}

impl<'c, 's> Keywords<'c, 's> {
    pub(super) fn new(
        compiler: &'c mut Compiler<'s>,
        path: &'c str,
        unread: Vec<(&'s str, &'s Value)>,
    ) -> Self {
        Self {
            compiler,
            path,
            unread,
        }
    }

    pub(super) fn into_rule(mut self) -> Rule {
        self.read("$schema", "draft 2020-12", |value| {
            let (_, draft) = value.as_str()?.split_once("://json-schema.org/")?;
            DRAFTS.into_iter().find(|known| draft.starts_with(known))
        });
        let mut rule = Rule::of_types(self.types());
        rule.applied = self.applied();
        self.choices(&mut rule);
        rule.number = self.group(Self::number);
        rule.string = self.group(Self::string);
        rule.array = self.group(Self::array);
        rule.object = self.group(Self::object);
        for (name, _) in std::mem::take(&mut self.unread) {
            self.skip(name, format!("the keyword `{name}` is not supported"));
        }
        rule
    }

    /// A group of keywords, if the schema has any of them.
    fn group<T>(&mut self, read: fn(&mut Self) -> T) -> Option<Box<T>> {
        let before = self.unread.len();
        let group = (before > 0).then(|| read(self))?;
        (self.unread.len() < before).then(|| Box::new(group))
    }

    fn skip(&mut self, name: &str, message: String) {
        self.compiler.skip(format!("{}/{name}", self.path), message);
    }

    fn take(&mut self, name: &str) -> Option<&'s Value> {
        let position = self.unread.iter().position(|(key, _)| *key == name)?;
        Some(self.unread.remove(position).1)
    }

    fn read<T>(
        &mut self,
        name: &str,
        expected: &str,
        read: impl FnOnce(&'s Value) -> Option<T>,
    ) -> Option<T> {
        let value = read(self.take(name)?);
        if value.is_none() {
            self.skip(name, format!("`{name}` must be {expected}"));
        }
        value
    }

    fn subschema(&mut self, name: &str) -> Option<RuleId> {
        let schema = self.take(name)?;
        Some(
            self.compiler
                .enqueue(schema, format!("{}/{name}", self.path)),
        )
    }

    fn subschemas(&mut self, name: &str) -> Option<Vec<RuleId>> {
        let schemas = self.read(name, "an array of schemas", Value::as_array)?;
        let path = self.path;
        let enqueue = |(index, schema)| {
            self.compiler
                .enqueue(schema, format!("{path}/{name}/{index}"))
        };
        Some(schemas.iter().enumerate().map(enqueue).collect())
    }

    fn subschemas_by_key(&mut self, name: &str) -> Vec<(&'s str, RuleId)> {
        let schemas = self.read(name, "an object of schemas", Value::as_object);
        let enqueue = |(key, schema): (&'s String, _)| {
            let path = [self.path, name, key].join("/");
            (key.as_str(), self.compiler.enqueue(schema, path))
        };
        schemas.into_iter().flatten().map(enqueue).collect()
    }

    fn count(&mut self, name: &str) -> Option<usize> {
        self.read(name, "a whole number, zero or more", |value| {
            let count = decimal(value)
                .filter(|count| !count.is_negative())?
                .magnitude()?;
            Some(count.try_into().unwrap_or(usize::MAX))
        })
    }

    fn counts(&mut self, min: &str, max: &str) -> RangeInclusive<usize> {
        self.count(min).unwrap_or(0)..=self.count(max).unwrap_or(usize::MAX)
    }

    fn pattern(&mut self, name: &str, source: &str) -> Option<Pattern> {
        Pattern::new(source, &mut self.compiler.pattern_room)
            .map_err(|message| self.skip(name, message))
            .ok()
    }

    fn types(&mut self) -> Types {
        let types = self.read("type", "a JSON type's name, or an array of them", |value| {
            let names = value
                .as_array()
                .map_or(std::slice::from_ref(value), Vec::as_slice);
            let add = |all, name: &Value| Some(all | Types::named(name.as_str()?)?);
            names.iter().try_fold(Types::NONE, add)
        });
        types.unwrap_or(Types::ANY)
    }

    fn choices(&mut self, rule: &mut Rule) {
        let listed = self
            .read("enum", "an array", Value::as_array)
            .map(Vec::as_slice);
        let constant = self.take("const").map(std::slice::from_ref);
        if let (Some(_), Some(constant)) = (listed, constant) {
            let mut second = Rule::of_types(Types::ANY);
            restrict(&mut second, constant);
            rule.applied.push(Applied::All(self.compiler.add(second)));
        }
        if let Some(values) = listed.or(constant) {
            restrict(rule, values);
        }
    }

    fn number(&mut self) -> NumberRule {
        let mut bounds = Vec::new();
        let (mut lowest, mut highest) = (i128::from(i64::MIN), i128::from(i64::MAX));
        for (name, is_upper, is_exclusive) in [
            ("minimum", false, false),
            ("exclusiveMinimum", false, true),
            ("maximum", true, false),
            ("exclusiveMaximum", true, true),
        ] {
            let read = |value: &Value| Some((decimal(value)?, value.as_f64()?));
            let Some((exact, nearest)) = self.read(name, "a number", read) else {
                continue;
            };
            // A bound that is not an integer is rounded inward; the rest is checked exactly.
            let (whole, margin) = match exact.to_i128() {
                Some(whole) => (whole, i128::from(is_exclusive)),
                None => (nearest as i128, 1),
            };
            if is_upper {
                highest = highest.min(whole.saturating_sub(margin));
            } else {
                lowest = lowest.max(whole.saturating_add(margin));
            }
            bounds.push(Bound {
                exact,
                nearest,
                is_upper,
                is_exclusive,
            });
        }
        let step = self.read(
            "multipleOf",
            "a positive number of at most 19 digits",
            |value| {
                decimal(value)
                    .filter(|step| !step.is_negative() && step.is_multiple_of(step).is_some())
            },
        );
        let passing = match (lowest.try_into(), highest.try_into(), &step) {
            (Ok(lowest), Ok(highest), None) => lowest..=highest,
            _ => RangeInclusive::new(1, 0),
        };
        NumberRule {
            bounds,
            step,
            passing,
        }
    }

    fn string(&mut self) -> StringRule {
        let pattern = self.read("pattern", "a string", Value::as_str);
        StringRule {
            length: self.counts("minLength", "maxLength"),
            pattern: pattern.and_then(|source| self.pattern("pattern", source)),
            format: self
                .read("format", "a string", Value::as_str)
                .and_then(Format::named),
        }
    }

    fn array(&mut self) -> ArrayRule {
        let min = self.count("minContains").unwrap_or(1);
        let matches = min..=self.count("maxContains").unwrap_or(usize::MAX);
        ArrayRule {
            length: self.counts("minItems", "maxItems"),
            prefix: self.subschemas("prefixItems").unwrap_or_default(),
            items: self.subschema("items"),
            unique: self.read("uniqueItems", "true or false", Value::as_bool) == Some(true),
            contains: self.subschema("contains").map(|rule| (rule, matches)),
        }
    }

    fn object(&mut self) -> ObjectRule {
        let required = self
            .read("required", "an array of keys", keys)
            .unwrap_or_default();
        let mut rule = object_rule(required, &self.subschemas_by_key("properties"));
        rule.keys = self.subschema("propertyNames");
        rule.size = self.counts("minProperties", "maxProperties");
        rule.others = match self.take("additionalProperties") {
            None | Some(Value::Bool(true)) => OtherKeys::Allowed,
            Some(Value::Bool(false)) => OtherKeys::Refused,
            Some(schema) => {
                let path = format!("{}/additionalProperties", self.path);
                OtherKeys::Checked(self.compiler.enqueue(schema, path))
            }
        };
        for (source, id) in self.subschemas_by_key("patternProperties") {
            match self.pattern("patternProperties", source) {
                Some(pattern) => rule.patterns.push((pattern, id)),
                // Without the pattern there is no telling which keys are additional.
                None => rule.others = OtherKeys::Allowed,
            }
        }
        rule
    }

    fn applied(&mut self) -> Vec<Applied> {
        let mut applied = Vec::new();
        if let Some(reference) = self.read("$ref", "a string", Value::as_str) {
            match self.compiler.resolve(reference) {
                Some(rule) => applied.push(Applied::Reference(rule)),
                None => self.skip(
                    "$ref",
                    format!("{reference:?} is not a JSON pointer into this schema"),
                ),
            }
        }
        applied.extend(
            self.subschemas("allOf")
                .into_iter()
                .flatten()
                .map(Applied::All),
        );
        for (name, exclusive) in [("anyOf", false), ("oneOf", true)] {
            let union = |branches| Applied::Union {
                branches,
                exclusive,
                tag: None,
            };
            applied.extend(self.subschemas(name).map(union));
        }
        applied.extend(self.subschema("not").map(Applied::Not));
        let (then, otherwise) = (self.subschema("then"), self.subschema("else"));
        applied.extend(self.subschema("if").map(|condition| Applied::If {
            condition,
            then,
            otherwise,
        }));

        let mut dependents = self.subschemas_by_key("dependentSchemas");
        let needs = self.read(
            "dependentRequired",
            "an object of arrays of keys",
            key_lists,
        );
        for (key, required) in needs.into_iter().flatten() {
            let mut rule = Rule::of_types(Types::ANY);
            rule.object = Some(Box::new(object_rule(required, &[])));
            dependents.push((key, self.compiler.add(rule)));
        }
        let with_key = |(key, rule): (&str, _)| Applied::WithKey {
            key: key.to_owned(),
            rule,
        };
        applied.extend(dependents.into_iter().map(with_key));
        applied
    }
}

fn decimal(value: &Value) -> Option<Decimal> {
    Some(Decimal::new(&value.as_number()?.to_string()))
}

fn keys(value: &Value) -> Option<Vec<String>> {
    let key = |key: &Value| key.as_str().map(str::to_owned);
    value.as_array()?.iter().map(key).collect()
}

fn key_lists(value: &Value) -> Option<Vec<(&str, Vec<String>)>> {
    let lists = value.as_object().map(Map::iter)?;
    lists
        .map(|(key, list)| Some((key.as_str(), keys(list)?)))
        .collect()
}

/// An open object with these keys.
fn object_rule(required: Vec<String>, properties: &[(&str, RuleId)]) -> ObjectRule {
    let required = Names::new(required);
    let declared = properties.iter().map(|(name, _)| *name);
    let names = Names::new(required.iter().chain(declared).map(str::to_owned));
    let mut rules = vec![None; names.as_slice().len()];
    for (name, rule) in properties {
        if let Some(position) = names.position(name) {
            rules[position] = Some(*rule);
        }
    }
    ObjectRule {
        names,
        rules,
        required: required.as_slice().len(),
        patterns: Vec::new(),
        others: OtherKeys::Allowed,
        keys: None,
        size: 0..=usize::MAX,
    }
}

/// Lets only `values` pass.
fn restrict(rule: &mut Rule, values: &[Value]) {
    let (mut strings, mut others, mut types) = (Vec::new(), Vec::new(), Types::NONE);
    // A value too deep to copy is too deep for any argument to equal.
    for document in values
        .iter()
        .flat_map(|value| Document::from_value(value, MAX_NESTING))
    {
        let value = document.root();
        types = types | Types::of(value.node(), &document);
        match value.as_str() {
            Some(text) => strings.push(text.to_owned()),
            None => others.push(value.canonical()),
        }
    }
    rule.types = rule.types & types;
    rule.choices = Some(Box::new(Choices {
        strings: Names::new(strings),
        others: Names::new(others),
    }));
}
