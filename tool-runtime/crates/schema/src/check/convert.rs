//! Other spellings of a value that have exactly one meaning.

use super::{Walk, wording};
use crate::json::{Node, Span};
use crate::rule::{Names, Rule, StringRule};
use crate::types::Types;

impl Walk<'_, '_> {
    /// Converts a node of the wrong type, or reports it.
    #[cold]
    pub(super) fn convert(&mut self, rule: &Rule, node: &mut Node) -> bool {
        let given = *node;
        if let Some(converted) = self.conversion(rule.types, given) {
            *node = converted;
            return true;
        }
        self.fail(|walk| {
            let found = walk.document.view(given);
            match (given, &rule.choices) {
                (_, Some(choices)) => wording::not_a_choice(choices, found),
                _ if rule.types == Types::NONE => "no value is allowed here".into(),
                (Node::Rounded(_), _) if rule.types & Types::NUMBER == Types::NONE => {
                    format!(
                        "expected {}, got a float whose digits may have been rounded",
                        rule.types
                    )
                }
                _ => format!("expected {}, got {}", rule.types, found.summary()),
            }
        })
    }

    /// The same value in one of the wanted types.
    pub(super) fn conversion(&mut self, wanted: Types, node: Node) -> Option<Node> {
        self.retyped = true;
        let wants_digits = wanted.meets(Types::STRING) && !wanted.meets(Types::NUMBER);
        match node {
            _ if !self.is_tolerant() => None,
            Node::Text(span) if !wanted.meets(Types::STRING) => self
                .json_inside(span)
                .or_else(|| boolean(self.document.text(span)))
                .filter(|&inner| wanted.admit(inner, self.document)),
            Node::Int(int) if wants_digits => {
                Some(Node::Text(self.document.add_text(&int.to_string())))
            }
            Node::Number(span) if wants_digits => Some(Node::Text(span)),
            _ => None,
        }
    }

    fn json_inside(&mut self, string: Span) -> Option<Node> {
        // The commonest, and it needs no parser.
        let text = self.document.text(string);
        if matches!(text.as_bytes(), [b'1'..=b'9', rest @ ..] if rest.len() < 18)
            && let Ok(integer) = text.parse()
        {
            return Some(Node::Int(integer));
        }
        if self.remembers
            && let Some(&known) = self.memory().strings.get(&string)
        {
            return known;
        }
        // Only a container can hold further strings.
        let is_container = self
            .document
            .text(string)
            .trim_start()
            .starts_with(['[', '{']);
        if is_container && !self.has_room() {
            return None;
        }
        let inner = self.document.parse_inside(string, self.levels_left).ok();
        if self.remembers {
            self.memory().strings.insert(string, inner);
        }
        inner
    }

    /// Replaces a string that breaks its format with the standard spelling of the same value.
    #[cold]
    pub(super) fn convert_format(&mut self, rule: &StringRule, node: &mut Node) -> Option<Span> {
        let format = rule.format.filter(|_| self.is_tolerant())?;
        let text = self.document.view(*node).as_str()?;
        if (format.accepts)(text) {
            return None;
        }
        let standard = (format.respell)(text).filter(|standard| (format.accepts)(standard))?;
        let span = self.has_room().then(|| self.document.add_text(&standard))?;
        *node = Node::Text(span);
        Some(span)
    }

    /// Replaces a string with the one name that differs from it only in letter case.
    #[cold]
    pub(super) fn convert_case(&mut self, names: &Names, node: &mut Node) -> bool {
        let text = self
            .document
            .view(*node)
            .as_str()
            .filter(|_| self.is_tolerant());
        let Some(index) = text.and_then(|text| only(names, |name| same_letters(name, text))) else {
            return false;
        };
        *node = Node::Text(self.document.add_text(&names.as_slice()[index]));
        true
    }
}

/// `True` as Python writes it, or `TRUE` as a spreadsheet does.
fn boolean(text: &str) -> Option<Node> {
    let mut words = [("true", Node::True), ("false", Node::False)].into_iter();
    words.find_map(|(word, node)| word.eq_ignore_ascii_case(text.trim()).then_some(node))
}

/// The position of the name that matches, if there is exactly one.
pub(super) fn only(names: &Names, matches: impl Fn(&str) -> bool) -> Option<usize> {
    let mut found = names.iter().enumerate().filter(|(_, name)| matches(name));
    found
        .next()
        .filter(|_| found.next().is_none())
        .map(|(index, _)| index)
}

fn lowercase(text: &str) -> impl Iterator<Item = char> {
    text.chars().flat_map(char::to_lowercase)
}

pub(super) fn same_letters(a: &str, b: &str) -> bool {
    lowercase(a).eq(lowercase(b))
}

/// Whether two keys differ only as `maxDepth` and `max_depth` do. `_id` is not `id`.
pub(crate) fn same_words(a: &str, b: &str) -> bool {
    let is_separator = |c: char| c == '_' || c == '-';
    let letters = |key| lowercase(key).filter(|&c| !is_separator(c));
    a.starts_with(is_separator) == b.starts_with(is_separator)
        && a.ends_with(is_separator) == b.ends_with(is_separator)
        && letters(a).eq(letters(b))
}
