//! One walk over a value that checks it, converts what has a single meaning, and names each fault.
//!
//! Conversions happen only where the value would otherwise be refused, so valid input is never
//! reinterpreted and never pays for them.

mod array;
mod convert;
mod effort;
mod likeness;
mod object;
mod scalar;
mod union;
mod wording;

use std::fmt::Display;

use super::reading::{CheckLimits, Reading};
use super::rule::{Applied, Rule, RuleId};
use crate::Issue;
use crate::json::{Document, MAX_NESTING, Node, Span};
use crate::types::Types;
pub(crate) use convert::same_words;
use effort::{MAX_OPEN, Memory};

pub(super) struct Walk<'w, 'd> {
    rules: &'w [Rule],
    document: &'w mut Document<'d>,
    reading: Reading,
    /// Off while a branch is only being tried, so that the first fault ends the attempt.
    reporting: bool,
    issues: Vec<Issue>,
    max_issues: usize,
    /// How much deeper JSON found inside a string may still nest.
    levels_left: usize,
    /// How many more references and unions may be entered.
    open_left: i32,
    /// Whether any value had the wrong type. Two conversions can cancel out and leave the same node.
    retyped: bool,
    remembers: bool,
    memory: Option<Box<Memory>>,
}

impl<'w, 'd> Walk<'w, 'd> {
    #[inline]
    pub(super) fn new(
        rules: &'w [Rule],
        remembers: bool,
        document: &'w mut Document<'d>,
        limits: CheckLimits,
    ) -> Self {
        Self {
            rules,
            document,
            reading: Reading::Exact,
            reporting: true,
            issues: Vec::new(),
            max_issues: limits.issues.max(1),
            levels_left: limits.nesting.min(MAX_NESTING),
            open_left: MAX_OPEN,
            retyped: false,
            remembers,
            memory: None,
        }
    }

    #[inline]
    pub(super) fn run(mut self, reading: Reading) -> Result<(), Vec<Issue>> {
        let given = self.document.root().node();
        let mut root = given;
        self.reading = reading;
        let mut valid = self.check(0, &mut root);
        if self.retyped || root != given {
            self.document.set_root(root);
            // Converting for one keyword may have broken another that had already passed.
            self.reading = Reading::Exact;
            valid = valid && self.check(0, &mut root);
        }
        if self.document.decimals_mut().len() > 1 {
            self.document.sort_decimals();
        }
        if self.document.has_duplicate_keys() {
            self.document
                .root()
                .find_duplicate_keys(&mut self.issues, self.max_issues);
        }
        if valid && self.issues.is_empty() {
            Ok(())
        } else {
            Err(self.take_issues())
        }
    }

    /// Whether `node` passes. It is replaced if it was converted.
    #[inline(always)]
    fn check(&mut self, id: RuleId, node: &mut Node) -> bool {
        let rule = &self.rules[id];
        if !rule.types.admit(*node, self.document) && !self.convert(rule, node) {
            return false;
        }
        let mut valid = match *node {
            Node::Null | Node::True | Node::False => true,
            Node::Int(int) => match &rule.number {
                Some(number) if !number.passing.contains(&int) => self.number(number, *node),
                _ => true,
            },
            Node::Number(span) => {
                if rule.types.meets(Types::STRING) {
                    self.note_decimal(rule, span);
                }
                rule.number.as_ref().is_none_or(|n| self.number(n, *node))
            }
            Node::Rounded(span) => self.rounded_number(rule, span),
            Node::Text(span) => rule
                .string
                .as_ref()
                .is_none_or(|s| self.string(s, span, node)),
            Node::Array(span) => rule
                .array
                .as_ref()
                .is_none_or(|a| self.array(a, span, node)),
            Node::Object(span) => rule
                .object
                .as_ref()
                .is_none_or(|o| self.object(o, span, node)),
        };
        if let Some(choices) = &rule.choices {
            valid = valid && self.choice(choices, node);
        }
        if rule.applied.is_empty() {
            valid
        } else {
            self.apply_all(&rule.applied, node, valid)
        }
    }

    /// `check`, for callers that are not worth a copy of it.
    #[inline(never)]
    fn check_rarely(&mut self, id: RuleId, node: &mut Node) -> bool {
        self.check(id, node)
    }

    #[inline(never)]
    fn apply_all(&mut self, all: &'w [Applied], node: &mut Node, mut valid: bool) -> bool {
        if self.open_left <= 0 {
            return self
                .give_up("this is nested too deeply for its schema's references and unions");
        }
        self.open_left -= 1;
        for applied in all {
            if !valid && self.has_heard_enough() {
                break;
            }
            valid &= self.apply(applied, node);
        }
        self.open_left += 1;
        valid
    }

    fn apply(&mut self, applied: &'w Applied, node: &mut Node) -> bool {
        match applied {
            Applied::Reference(rule) if self.remembers => self.check_once(*rule, node),
            Applied::Reference(rule) | Applied::All(rule) => self.check_rarely(*rule, node),
            Applied::Union {
                branches,
                exclusive,
                tag,
            } => self.union(branches, *exclusive, tag.as_ref(), node),
            Applied::Not(rule) => {
                let found = *node;
                !self.passes(*rule, found)
                    || self.fail(|walk| format!("{} is not allowed here", walk.summary(found)))
            }
            Applied::If {
                condition,
                then,
                otherwise,
            } => {
                let branch = if self.passes(*condition, *node) {
                    then
                } else {
                    otherwise
                };
                branch.is_none_or(|rule| self.check_rarely(rule, node))
            }
            Applied::WithKey { key, rule } => {
                self.document.view(*node).get(key).is_none() || self.check_rarely(*rule, node)
            }
        }
    }

    fn check_once(&mut self, id: RuleId, node: &mut Node) -> bool {
        let key = (id, *node, self.is_tolerant());
        match self.memory().references.get(&key).copied() {
            Some(Some(known)) => {
                *node = known;
                return true;
            }
            // A refusal is walked again to report it, which the limit on issues bounds.
            Some(None) if !self.reporting => return false,
            _ => {}
        }
        let valid = self.has_room() && self.check_rarely(id, node);
        self.memory().references.insert(key, valid.then_some(*node));
        valid
    }

    /// Tries a rule without reporting, and gives the value as that rule would have it.
    fn attempt(&mut self, id: RuleId, mut node: Node, reading: Reading) -> Option<Node> {
        let outer = (self.reading, self.reporting);
        (self.reading, self.reporting) = (reading, false);
        let decimals = self.document.decimals_mut().len();
        let valid = self.check_rarely(id, &mut node);
        (self.reading, self.reporting) = outer;
        if !valid {
            self.document.decimals_mut().truncate(decimals);
        }
        valid.then_some(node)
    }

    fn passes(&mut self, id: RuleId, node: Node) -> bool {
        self.attempt(id, node, Reading::Exact).is_some()
    }

    fn is_tolerant(&self) -> bool {
        self.reading == Reading::Tolerant
    }

    fn has_heard_enough(&self) -> bool {
        !self.reporting || self.issues.len() >= self.max_issues
    }

    /// Records a fault in the current value. Always `false`, to end a chain of `||`.
    #[cold]
    fn fail(&mut self, message: impl FnOnce(&Self) -> String) -> bool {
        if !self.has_heard_enough() {
            self.issues.push(Issue::new("", message(self)));
        }
        false
    }

    /// Records a fault under one of the current object's keys.
    #[cold]
    fn fail_at(&mut self, key: &str, message: impl FnOnce(&Self) -> String) -> bool {
        let first = self.issues.len();
        self.fail(message);
        nest(&mut self.issues[first..], &key);
        false
    }

    fn summary(&self, node: Node) -> String {
        self.document.view(node).summary()
    }
}

#[cold]
fn nest(issues: &mut [Issue], segment: &dyn Display) {
    for issue in issues {
        issue.nest_under(&segment.to_string());
    }
}

/// A container's children, copied when the first of them changes.
struct Edits {
    original: Span,
    children: Vec<Node>,
}

impl Edits {
    #[inline]
    fn of(original: Span) -> Self {
        let children = Vec::new();
        Self { original, children }
    }

    #[cold]
    fn set(&mut self, document: &Document<'_>, position: usize, node: Node) {
        if self.children.is_empty() {
            self.children = document.children(self.original).to_vec();
        }
        self.children[position - self.original.range().start] = node;
    }
}
