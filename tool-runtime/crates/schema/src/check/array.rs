//! Arrays.

use std::collections::HashMap;

use super::{Edits, Walk, nest, wording};
use crate::json::{Node, Span};
use crate::rule::ArrayRule;

impl Walk<'_, '_> {
    #[inline(never)]
    pub(super) fn array(&mut self, rule: &ArrayRule, items: Span, node: &mut Node) -> bool {
        let mut valid = rule.length.contains(&items.len())
            || self.fail(|_| wording::wrong_count(&rule.length, "item", items.len()));
        let mut edits = Edits::of(items);
        let levels_left = self.levels_left;
        self.levels_left = levels_left.saturating_sub(1);
        for (index, position) in items.range().enumerate() {
            let Some(id) = rule.prefix.get(index).copied().or(rule.items) else {
                break;
            };
            let given = self.document.node(position);
            if self.rules[id].obvious.includes(given) {
                continue;
            }
            if !valid && self.has_heard_enough() {
                break;
            }
            let (mut item, first_issue) = (given, self.issues.len());
            if !self.check(id, &mut item) {
                valid = false;
                nest(&mut self.issues[first_issue..], &index);
            }
            if item != given {
                edits.set(self.document, position, item);
            }
        }
        self.levels_left = levels_left;
        let mut items = items;
        if !edits.children.is_empty() {
            items = self.document.add_children(edits.children);
            *node = Node::Array(items);
        }
        valid && (!rule.unique || self.unique(items)) && self.contains(rule, items)
    }

    fn unique(&mut self, items: Span) -> bool {
        let mut seen = HashMap::with_capacity(items.len());
        let mut values = self.document.view(Node::Array(items)).items().enumerate();
        let repeat =
            values.find_map(|(index, item)| Some((seen.insert(item.canonical(), index)?, index)));
        drop(values);
        repeat.is_none_or(|(first, second)| {
            self.fail(|_| format!("items must differ, but {first} and {second} are equal"))
        })
    }

    #[inline]
    fn contains(&mut self, rule: &ArrayRule, items: Span) -> bool {
        let Some((id, wanted)) = &rule.contains else {
            return true;
        };
        let matching = items
            .range()
            .filter(|&at| self.passes(*id, self.document.node(at)));
        let count = matching.count();
        wanted.contains(&count)
            || self.fail(|_| wording::wrong_count(wanted, "matching item", count))
    }
}
