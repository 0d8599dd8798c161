//! Bounds on what one check may cost, whatever the schema and the value.

use std::collections::HashMap;

use super::Walk;
use crate::Issue;
use crate::json::{Node, Span};
use crate::rule::RuleId;

/// References and unions that may be open at once. With the deepest nesting beside them, an
/// unoptimised build still fits a thread of 2 MiB.
pub(super) const MAX_OPEN: i32 = 384;

/// What conversions may add to a document: this many times its size, and a little more.
const GROWTH: usize = 8;
const FREE_GROWTH: usize = 64 << 10;

pub(super) struct Memory {
    /// Answers by rule, value and whether conversions were on; `None` is a refusal. Without them
    /// recursive unions take exponential time.
    pub(super) references: HashMap<(RuleId, Node, bool), Option<Node>>,
    /// The JSON inside each string.
    pub(super) strings: HashMap<Span, Option<Node>>,
    max_footprint: usize,
    given_up: Option<&'static str>,
}

impl Walk<'_, '_> {
    pub(super) fn memory(&mut self) -> &mut Memory {
        self.memory.get_or_insert_with(|| {
            Box::new(Memory {
                references: HashMap::new(),
                strings: HashMap::new(),
                max_footprint: self
                    .document
                    .footprint()
                    .saturating_mul(GROWTH)
                    .saturating_add(FREE_GROWTH),
                given_up: None,
            })
        })
    }

    /// Conversions that undo each other make new values without end, and strings inside strings
    /// are copied once for each level.
    pub(super) fn has_room(&mut self) -> bool {
        self.document.footprint() <= self.memory().max_footprint
            || self.give_up("this takes too many conversions; write it exactly as the schema does")
    }

    /// Refuses the whole value, even from under a `not` or a branch that is only being tried.
    #[cold]
    pub(super) fn give_up(&mut self, reason: &'static str) -> bool {
        if self.memory().given_up.is_none() {
            self.memory().given_up = Some(reason);
            self.issues.push(Issue::new("", reason));
            // Nothing more is opened, and every loop ends at its first fault.
            (self.open_left, self.max_issues) = (i32::MIN / 2, 0);
        }
        false
    }

    /// The issues found, unless the check gave up and so cannot vouch for them.
    #[cold]
    pub(super) fn take_issues(&mut self) -> Vec<Issue> {
        match self.memory.as_ref().and_then(|memory| memory.given_up) {
            Some(reason) => vec![Issue::new("", reason)],
            None => std::mem::take(&mut self.issues),
        }
    }
}
