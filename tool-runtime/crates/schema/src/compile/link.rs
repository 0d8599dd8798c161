//! Works out what needs every rule in place: loops, possible types and union tags.

use crate::rule::{Applied, Names, ObjectRule, Rule, RuleId, Tag};
use crate::types::Types;

/// The longest chain of rules that may apply to one value. It bounds the checker's recursion.
const MAX_CHAIN: usize = 16;

pub(super) fn link(rules: &mut [Rule]) -> Result<(), String> {
    let mut heights = vec![None; rules.len()];
    for id in 0..rules.len() {
        settle(rules, &mut heights, id, 0).ok_or_else(|| {
            format!("references and unions loop, or nest over {MAX_CHAIN} deep, on one value")
        })?;
    }
    for id in 0..rules.len() {
        let mut applied = std::mem::take(&mut rules[id].applied);
        for applied in &mut applied {
            if let Applied::Union { branches, tag, .. } = applied {
                *tag = find_tag(rules, branches);
            }
        }
        rules[id].applied = applied;
    }
    Ok(())
}

/// Fills in a rule's possible types, and returns the length of its longest chain.
fn settle(
    rules: &mut [Rule],
    heights: &mut [Option<usize>],
    id: RuleId,
    depth: usize,
) -> Option<usize> {
    if depth + heights[id].unwrap_or(0) > MAX_CHAIN {
        return None;
    }
    if heights[id].is_none() {
        let mut height = 0;
        let children: Vec<_> = rules[id].applied.iter().flat_map(Applied::rules).collect();
        for child in children {
            height = height.max(1 + settle(rules, heights, child, depth + 1)?);
        }
        let allowed = |applied: &Applied| match applied {
            Applied::Reference(rule) | Applied::All(rule) => rules[*rule].possible,
            Applied::Union { branches, .. } => {
                let each = branches.iter().map(|&branch| rules[branch].possible);
                each.fold(Types::NONE, |all, types| all | types)
            }
            _ => Types::ANY,
        };
        let each = rules[id].applied.iter().map(allowed);
        rules[id].possible = each.fold(rules[id].types, |all, types| all & types);
        heights[id] = Some(height);
    }
    heights[id]
}

/// A key that every object branch requires, each with a string of its own.
fn find_tag(rules: &[Rule], branches: &[RuleId]) -> Option<Tag> {
    let mut branches = branches.to_vec();
    branches.retain(|&branch| rules[branch].possible.meets(Types::OBJECT));
    let objects = branches.iter().map(|&branch| object_of(rules, branch));
    let objects = objects
        .collect::<Option<Vec<_>>>()
        .filter(|objects| objects.len() > 1)?;
    objects[0].names.iter().find_map(|key| {
        let values = objects
            .iter()
            .map(|object| required_constant(rules, object, key));
        let values = Names::new(values.collect::<Option<Vec<_>>>()?);
        (values.as_slice().len() == branches.len()).then(|| Tag {
            key: key.to_owned(),
            values,
            branches: branches.clone(),
        })
    })
}

fn object_of(rules: &[Rule], id: RuleId) -> Option<&ObjectRule> {
    match (&rules[id].object, &rules[id].applied[..]) {
        (Some(object), _) => Some(object),
        (None, [Applied::Reference(target)]) => object_of(rules, *target),
        (None, _) => None,
    }
}

fn required_constant(rules: &[Rule], object: &ObjectRule, key: &str) -> Option<String> {
    let position = object
        .names
        .position(key)
        .filter(|&at| at < object.required)?;
    let choices = rules[object.rules[position]?].choices.as_ref()?;
    match (choices.strings.as_slice(), choices.others.as_slice()) {
        ([value], []) => Some(value.clone()),
        _ => None,
    }
}
