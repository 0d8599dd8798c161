//! Objects: declared keys, other keys, and keys spelled another way.

use super::convert::same_words;
use super::{Edits, Walk, nest, wording};
use crate::Reading;
use crate::json::{Node, Span};
use crate::rule::{ObjectRule, OtherKeys, RuleId};
use crate::types::Types;

/// One key and value, being checked.
struct Member {
    key: Span,
    /// Where the value is; its key is just before.
    position: usize,
    value: Node,
}

/// What is known of the object so far.
struct Progress {
    edits: Edits,
    required_found: usize,
    /// Declared keys that were given in another spelling, and whether that one was renamed.
    respelled: Vec<(usize, bool)>,
}

impl Walk<'_, '_> {
    #[inline(never)]
    pub(super) fn object(&mut self, rule: &ObjectRule, members: Span, node: &mut Node) -> bool {
        let mut progress = Progress {
            edits: Edits::of(members),
            required_found: 0,
            respelled: Vec::new(),
        };
        let (mut valid, mut expected) = (true, 0);
        let has_only_names = rule.patterns.is_empty() && rule.keys.is_none();
        let levels_left = self.levels_left;
        self.levels_left = levels_left.saturating_sub(1);
        for position in members.range().step_by(2) {
            let Node::Text(key) = self.document.node(position) else {
                continue;
            };
            let (position, first_issue) = (position + 1, self.issues.len());
            let given = self.document.node(position);
            // Keys mostly come in the order declared.
            let declared = match rule.names.as_slice().get(expected) {
                Some(name) if self.document.text_is(key, name) => Some(expected),
                _ => rule.names.position(self.document.text(key)),
            };
            let by_name = declared.filter(|_| has_only_names);
            let by_name = by_name.and_then(|index| Some((index, rule.rules[index]?)));
            if let Some((index, id)) = by_name {
                expected = index + 1;
                if self.rules[id].obvious.includes(given) {
                    progress.required_found += usize::from(index < rule.required);
                    continue;
                }
            }
            let mut member = Member {
                key,
                position,
                value: given,
            };
            let passed = match by_name {
                Some((index, id)) => {
                    self.property(id, index < rule.required, &mut member, &mut progress)
                }
                None => self.other_member(rule, declared, &mut member, &mut progress),
            };
            if member.value != given {
                progress.edits.set(self.document, position, member.value);
            }
            if !passed {
                valid = false;
                if self.issues.len() > first_issue {
                    nest(&mut self.issues[first_issue..], &self.document.text(key));
                }
                if self.has_heard_enough() {
                    break;
                }
            }
        }
        self.levels_left = levels_left;
        let mut members = members;
        if !progress.edits.children.is_empty() {
            let pairs = progress.edits.children.as_chunks::<2>().0.iter();
            let kept = pairs.filter(|[key, _]| *key != Node::Null).flatten();
            members = self.document.add_children(kept.copied());
            *node = Node::Object(members);
        }
        if progress.required_found != rule.required {
            valid &= self.missing_keys(rule, *node);
        }
        let size = members.len() / 2;
        valid
            && (rule.size.contains(&size)
                || self.fail(|_| wording::wrong_count(&rule.size, "key", size)))
    }

    /// Checks the value of a declared key.
    #[inline(always)]
    fn property(
        &mut self,
        id: RuleId,
        required: bool,
        member: &mut Member,
        progress: &mut Progress,
    ) -> bool {
        if required {
            progress.required_found += 1;
        } else if self.means_absent(id, member.value) {
            // A null key marks the member for removal.
            progress
                .edits
                .set(self.document, member.position - 1, Node::Null);
            return true;
        }
        self.check(id, &mut member.value)
    }

    #[inline]
    fn means_absent(&self, id: RuleId, value: Node) -> bool {
        let possible = self.rules[id].possible;
        let is_null = match value {
            Node::Null => true,
            Node::Text(span) => {
                !possible.meets(Types::STRING) && self.document.text_is(span, "null")
            }
            _ => false,
        };
        is_null && self.is_tolerant() && !possible.meets(Types::NULL)
    }

    /// Checks a member that more than `properties` has a say in.
    #[inline(never)]
    fn other_member(
        &mut self,
        rule: &ObjectRule,
        mut declared: Option<usize>,
        member: &mut Member,
        progress: &mut Progress,
    ) -> bool {
        let (mut valid, mut matched) = (true, false);
        if let Some(id) = rule.keys {
            // Map keys are never touched.
            let reading = std::mem::replace(&mut self.reading, Reading::Exact);
            valid &= self.check_rarely(id, &mut Node::Text(member.key));
            self.reading = reading;
        }
        for (pattern, id) in &rule.patterns {
            if pattern.matches(self.document.text(member.key)) {
                matched = true;
                valid &= self.check_rarely(*id, &mut member.value);
            }
        }
        if declared.is_none() && !matched && self.is_tolerant() {
            match self.respell(rule, member, progress) {
                Ok(index) => declared = index,
                Err(message) => return self.fail(|_| message),
            }
        }
        let is_required = declared.is_some_and(|index| index < rule.required);
        if let Some(id) = declared.and_then(|index| rule.rules[index]) {
            return self.property(id, is_required, member, progress) && valid;
        }
        progress.required_found += usize::from(is_required);
        let key = member.key;
        valid
            & match rule.others {
                _ if matched => true,
                OtherKeys::Allowed => true,
                OtherKeys::Checked(id) => self.check_rarely(id, &mut member.value),
                OtherKeys::Refused => {
                    self.fail(|walk| wording::unknown_key(rule, walk.document.text(key)))
                }
            }
    }

    /// Renames a key to the one declared key that has the same words, and says which.
    fn respell(
        &mut self,
        rule: &ObjectRule,
        member: &Member,
        progress: &mut Progress,
    ) -> Result<Option<usize>, String> {
        // In an open object any key is valid, so only a missing required key is worth a rename.
        let names = match rule.others {
            OtherKeys::Refused => rule.names.as_slice(),
            OtherKeys::Allowed => &rule.names.as_slice()[..rule.required],
            OtherKeys::Checked(_) => &[],
        };
        let key = self.document.text(member.key);
        let mut alike = names
            .iter()
            .enumerate()
            .filter(|(_, name)| same_words(name, key));
        let (index, name) = match (alike.next(), alike.next()) {
            (Some(only), None) => only,
            (Some((_, one)), Some((_, other))) if rule.others == OtherKeys::Refused => {
                return Err(format!(
                    "this could be `{one}` or `{other}`; spell the key exactly"
                ));
            }
            _ => return Ok(None),
        };
        let object = self.document.view(Node::Object(progress.edits.original));
        let twice = || Err(format!("`{name}` is given in two spellings; give it once"));
        // The object is searched once for each name, however many spellings of it there are.
        let is_given_exactly = match progress.respelled.iter().find(|(met, _)| *met == index) {
            Some((_, true)) => return twice(),
            Some((_, false)) => true,
            None => {
                let is_given = object.get(name).is_some();
                progress.respelled.push((index, !is_given));
                is_given
            }
        };
        if is_given_exactly {
            return if rule.others == OtherKeys::Refused {
                twice()
            } else {
                Ok(None)
            };
        }
        let name = Node::Text(self.document.add_text(name));
        progress.edits.set(self.document, member.position - 1, name);
        Ok(Some(index))
    }

    #[cold]
    fn missing_keys(&mut self, rule: &ObjectRule, object: Node) -> bool {
        let mut valid = true;
        for (name, id) in rule.names.iter().zip(&rule.rules).take(rule.required) {
            if !valid && self.has_heard_enough() {
                break;
            }
            if self.document.view(object).get(name).is_none() {
                valid = self.fail_at(name, |walk| match id {
                    Some(id) => format!("missing; give {}", wording::expected(walk.rules, *id)),
                    None => "missing; this key is required".into(),
                });
            }
        }
        valid
    }
}
