//! How near a value comes to a rule that refuses it.
//!
//! Checking every branch of a union in full would take exponential time where unions nest, so this
//! looks only at types, keys and listed values, and only so far.

use crate::json::{Document, Node};
use crate::rule::{Applied, OtherKeys, Rule, RuleId};

const MOST_VISITS: usize = 256;
const MOST_ITEMS: usize = 8;
/// What a value's contents count for, beside its own key or type.
const INNER_WEIGHT: f64 = 0.25;

/// Zero for a value of the wrong type, and higher the more of it fits.
pub(super) fn likeness(rules: &[Rule], id: RuleId, document: &Document<'_>, node: Node) -> f64 {
    let mut comparison = Comparison {
        rules,
        document,
        visits_left: MOST_VISITS,
    };
    comparison.score(id, node)
}

struct Comparison<'a> {
    rules: &'a [Rule],
    document: &'a Document<'a>,
    visits_left: usize,
}

impl Comparison<'_> {
    fn score(&mut self, id: RuleId, node: Node) -> f64 {
        let (rule, value) = (&self.rules[id], self.document.view(node));
        if self.visits_left == 0 || !rule.possible.admit(node, self.document) {
            return 0.0;
        }
        self.visits_left -= 1;
        let mut fit = 0.0;
        if let Some((choices, text)) = rule.choices.as_ref().zip(value.as_str()) {
            fit += f64::from(choices.strings.position(text).is_some());
        }
        if let Some(array) = &rule.array {
            for (index, item) in value.items().take(MOST_ITEMS).enumerate() {
                let id = array.prefix.get(index).copied().or(array.items);
                fit += id.map_or(0.0, |id| self.score(id, item.node()));
            }
        }
        if let Some(object) = &rule.object {
            for (key, member) in value.members() {
                let declared = object.names.position(key);
                let id = match (declared, object.others) {
                    (Some(index), _) => object.rules[index],
                    (None, OtherKeys::Checked(id)) => Some(id),
                    (None, _) => None,
                };
                let inner = id.map_or(0.0, |id| self.score(id, member.node()));
                fit += f64::from(declared.is_some()) + inner * INNER_WEIGHT;
            }
        }
        for applied in &rule.applied {
            let parts = match applied {
                Applied::Reference(id) | Applied::All(id) => std::slice::from_ref(id),
                Applied::Union { branches, .. } => branches,
                _ => &[],
            };
            // The type has been counted already.
            let scores = parts.iter().map(|&id| self.score(id, node) - 1.0);
            fit += scores.fold(0.0, f64::max);
        }
        1.0 + fit
    }
}
