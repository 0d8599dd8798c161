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

/// Those of `candidates` that come nearest to taking `node`.
pub(super) fn nearest_rules(
    rules: &[Rule],
    candidates: &[RuleId],
    document: &Document<'_>,
    node: Node,
) -> Vec<RuleId> {
    let mut nearest = candidates.to_vec();
    // A value's own members usually decide. What is inside them only breaks ties.
    for levels in [1, usize::MAX] {
        let score = |&id: &RuleId| {
            let mut comparison = Comparison {
                rules,
                document,
                visits_left: MOST_VISITS,
            };
            comparison.score(id, node, levels)
        };
        let scores: Vec<_> = nearest.iter().map(score).collect();
        let best = scores.iter().copied().fold(0.0, f64::max);
        let mut scores = scores.into_iter();
        nearest.retain(|_| scores.next() == Some(best));
        if nearest.len() == 1 {
            break;
        }
    }
    nearest
}

struct Comparison<'a> {
    rules: &'a [Rule],
    document: &'a Document<'a>,
    visits_left: usize,
}

impl Comparison<'_> {
    /// Zero for a value of the wrong type, and higher the more of it fits, down to `levels` inside it.
    fn score(&mut self, id: RuleId, node: Node, levels: usize) -> f64 {
        let (rule, value) = (&self.rules[id], self.document.view(node));
        if self.visits_left == 0 || !rule.possible.admit(node, self.document) {
            return 0.0;
        }
        self.visits_left -= 1;
        let mut fit = 0.0;
        if let Some((choices, text)) = rule.choices.as_ref().zip(value.as_str()) {
            fit += f64::from(choices.strings.position(text).is_some());
        }
        if let Some(array) = rule.array.as_ref().filter(|_| levels > 0) {
            for (index, item) in value.items().take(MOST_ITEMS).enumerate() {
                let id = array.prefix.get(index).copied().or(array.items);
                fit += id.map_or(0.0, |id| self.score(id, item.node(), levels - 1));
            }
        }
        if let Some(object) = rule.object.as_ref().filter(|_| levels > 0) {
            for (key, member) in value.members() {
                let declared = object.names.position(key);
                let id = match (declared, object.others) {
                    (Some(index), _) => object.rules[index],
                    (None, OtherKeys::Checked(id)) => Some(id),
                    (None, _) => None,
                };
                let inner = id.map_or(0.0, |id| self.score(id, member.node(), levels - 1));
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
            let scores = parts.iter().map(|&id| self.score(id, node, levels) - 1.0);
            fit += scores.fold(0.0, f64::max);
        }
        1.0 + fit
    }
}
