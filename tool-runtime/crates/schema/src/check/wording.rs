//! Saying what would have been right.

use std::ops::RangeInclusive;

use crate::json::Json;
use crate::rule::{Applied, Choices, Names, NumberRule, ObjectRule, Rule, RuleId, Tag};
use crate::types::Types;
use crate::wording::nearest;

/// Longer lists are cut short; the model has the schema.
const LISTED: usize = 30;

fn list(items: impl Iterator<Item = String>, separator: &str) -> String {
    let mut items: Vec<_> = items.take(LISTED + 1).collect();
    if let Some(last) = items.get_mut(LISTED) {
        "…".clone_into(last);
    }
    items.join(separator)
}

pub(super) fn quoted(names: &Names) -> impl Iterator<Item = String> + Clone {
    names.as_slice().iter().map(|name| format!("{name:?}"))
}

pub(super) fn one_of(values: impl Iterator<Item = String> + Clone) -> String {
    let prefix = if values.clone().nth(1).is_some() {
        "one of "
    } else {
        ""
    };
    format!("{prefix}{}", list(values, ", "))
}

fn choices(choices: &Choices) -> String {
    one_of(quoted(&choices.strings).chain(choices.others.as_slice().iter().cloned()))
}

pub(super) fn not_a_choice(allowed: &Choices, found: Json<'_>) -> String {
    format!("must be {}, got {}", choices(allowed), found.summary())
}

/// Such as "at least 1 and at most 6".
pub(super) fn range(rule: &NumberRule) -> String {
    let bounds = rule.bounds.iter().map(|bound| {
        let relation = match (bound.is_upper, bound.is_exclusive) {
            (false, false) => "at least",
            (false, true) => "more than",
            (true, false) => "at most",
            (true, true) => "less than",
        };
        format!("{relation} {}", bound.exact)
    });
    let step = rule.step.iter().map(|step| format!("a multiple of {step}"));
    list(bounds.chain(step), " and ")
}

pub(super) fn wrong_count(wanted: &RangeInclusive<usize>, unit: &str, found: usize) -> String {
    let (relation, bound) = match (*wanted.start(), *wanted.end()) {
        (min, max) if min == max => ("exactly", min),
        (min, _) if found < min => ("at least", min),
        (_, max) => ("at most", max),
    };
    let plural = if bound == 1 { "" } else { "s" };
    format!("must have {relation} {bound} {unit}{plural}, has {found}")
}

pub(super) fn unknown_key(rule: &ObjectRule, key: &str) -> String {
    let names = rule.names.iter().map(|name| format!("`{name}`"));
    let patterns = rule
        .patterns
        .iter()
        .map(|(pattern, _)| format!("those matching {}", pattern.source));
    match (
        list(names.chain(patterns), ", "),
        nearest(key, rule.names.iter()),
    ) {
        (keys, _) if keys.is_empty() => "unknown key; no keys are taken here".into(),
        (keys, Some(near)) => format!("unknown key; did you mean `{near}`? The keys are {keys}"),
        (keys, None) => format!("unknown key; the keys are {keys}"),
    }
}

/// A few words on what a rule takes.
pub(super) fn expected(rules: &[Rule], id: RuleId) -> String {
    match &rules[id].applied[..] {
        [Applied::Union { branches, tag, .. }] => alternatives(rules, branches, tag.as_ref()),
        _ => outline(rules, id),
    }
}

pub(super) fn alternatives(rules: &[Rule], branches: &[RuleId], tag: Option<&Tag>) -> String {
    let tagged = tag.map(|tag| {
        format!(
            "an object whose `{}` is {}",
            tag.key,
            one_of(quoted(&tag.values))
        )
    });
    let others = branches
        .iter()
        .filter(|&&id| tag.is_none() || rules[id].possible != Types::OBJECT);
    list(
        tagged
            .into_iter()
            .chain(others.map(|&id| outline(rules, id))),
        ", or ",
    )
}

fn outline(rules: &[Rule], id: RuleId) -> String {
    let rule = &rules[id];
    if let Some(allowed) = &rule.choices {
        return choices(allowed);
    }
    if let [Applied::Reference(target)] = rule.applied[..] {
        return outline(rules, target);
    }
    let keys = rule
        .object
        .as_ref()
        .filter(|object| object.required > 0)
        .map(|object| {
            let required = object.names.iter().take(object.required);
            format!(
                "with {}",
                list(required.map(|name| format!("`{name}`")), ", ")
            )
        });
    let text = rule.string.as_ref().and_then(|string| {
        let pattern = string
            .pattern
            .as_ref()
            .map(|pattern| format!("matching {}", pattern.source));
        pattern.or(string.format.map(|format| format.expected.into()))
    });
    match (
        rule.possible,
        keys.or(text).or(rule.number.as_deref().map(range)),
    ) {
        (Types::NONE, _) => "nothing".into(),
        (Types::ANY, None) => "any value".into(),
        (Types::ANY, Some(detail)) => format!("a value ({detail})"),
        (types, None) => types.to_string(),
        (types, Some(detail)) => format!("{types} ({detail})"),
    }
}
