//! `anyOf` and `oneOf`: finding the branch that was meant.

use super::convert::{only, same_letters, same_words};
use super::likeness::nearest_rules;
use super::{Walk, wording};
use crate::json::Node;
use crate::rule::{RuleId, Tag};
use crate::types::Types;

impl Walk<'_, '_> {
    pub(super) fn union(
        &mut self,
        branches: &[RuleId],
        exclusive: bool,
        tag: Option<&Tag>,
        node: &mut Node,
    ) -> bool {
        // The type is settled for the union as a whole, so that a number which is out of one
        // branch's range cannot slip through another as a string.
        let each = branches.iter().map(|&id| self.rules[id].possible);
        let possible = each.fold(Types::NONE, |all, types| all | types);
        if !possible.admit(*node, self.document) {
            match self.conversion(possible, *node) {
                Some(converted) => *node = converted,
                None => return self.no_branch(branches, tag, *node),
            }
        }
        if let (Some(tag), Node::Object(_)) = (tag, *node) {
            return self.tagged(tag, node);
        }
        let (rules, given) = (self.rules, *node);
        let kind = Types::of(given, self.document);
        let candidates = branches
            .iter()
            .copied()
            .filter(|&id| rules[id].possible.meets(kind));
        if let (Some(only), None) = (candidates.clone().next(), candidates.clone().nth(1)) {
            return self.check_rarely(only, node);
        }
        let passing = candidates.clone().filter(|&id| self.passes(id, given));
        match passing.take(1 + usize::from(exclusive)).count() {
            0 => self.converted_or_closest(&candidates.collect::<Vec<_>>(), node),
            1 => true,
            _ => self.fail(|_| "matches several alternatives, and must match only one".into()),
        }
    }

    /// Checks an object against the branch that its tag names.
    fn tagged(&mut self, tag: &Tag, node: &mut Node) -> bool {
        let object = self.document.view(*node);
        let respelled = || {
            object
                .members()
                .find(|(key, _)| self.is_tolerant() && same_words(key, &tag.key))
        };
        let value = object.get(&tag.key).or_else(|| Some(respelled()?.1));
        // Other spellings only pick the branch; that branch then converts or refuses them.
        let picked = value.and_then(|value| match value.as_str() {
            Some(text) => (tag.values.position(text))
                .or_else(|| only(&tag.values, |name| same_letters(name, text))),
            None => tag.values.position(&value.summary()),
        });
        if let Some(index) = picked {
            return self.check_rarely(tag.branches[index], node);
        }
        let value = value.map(|value| value.node());
        self.fail_at(&tag.key, |walk| {
            let values = wording::one_of(wording::quoted(&tag.values));
            match value {
                Some(value) => format!("must be {values}, got {}", walk.summary(value)),
                None => format!("missing; give {values}"),
            }
        })
    }

    /// No branch takes the value as it is.
    #[cold]
    fn converted_or_closest(&mut self, candidates: &[RuleId], node: &mut Node) -> bool {
        let given = *node;
        if self.is_tolerant() {
            let attempt = |&id: &RuleId| self.attempt(id, given, self.reading);
            let readings: Vec<_> = candidates.iter().filter_map(attempt).collect();
            if let [first, others @ ..] = &readings[..] {
                let canonical = |&node: &Node| self.document.view(node).canonical();
                if others
                    .iter()
                    .any(|other| other != first && canonical(other) != canonical(first))
                {
                    return self.fail(|_| "this can be read in more than one way; write it exactly as the schema does".into());
                }
                *node = *first;
                return true;
            }
        }
        if self.has_heard_enough() {
            return false;
        }
        // The faults within one branch say more than "no alternative matches".
        let mut closest = nearest_rules(self.rules, candidates, self.document, given).into_iter();
        // Branches that would be described alike are not worth listing.
        let outline = |id| wording::expected(self.rules, id);
        match closest.next() {
            Some(first) if closest.all(|other| outline(other) == outline(first)) => {
                self.check_rarely(first, node)
            }
            _ => self.no_branch(candidates, None, given),
        }
    }

    fn no_branch(&mut self, branches: &[RuleId], tag: Option<&Tag>, node: Node) -> bool {
        self.fail(|walk| {
            let expected = wording::alternatives(walk.rules, branches, tag);
            format!("expected {expected}, got {}", walk.summary(node))
        })
    }
}
