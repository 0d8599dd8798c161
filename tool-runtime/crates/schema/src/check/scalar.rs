//! Numbers, strings and lists of allowed values.

use std::cmp::Ordering;

use super::{Walk, wording};
use crate::json::{Decimal, Node, Span};
use crate::rule::{Bound, Choices, NumberRule, Rule, StringRule};
use crate::types::Types;

/// Past this, neighbouring integers share a float.
const EXACT_IN_A_FLOAT: f64 = (1_u64 << 53) as f64;

impl Walk<'_, '_> {
    #[inline(never)]
    pub(super) fn number(&mut self, rule: &NumberRule, node: Node) -> bool {
        let value = self.document.view(node);
        let nearest = match node {
            Node::Int(int) => int as f64,
            Node::Number(span) | Node::Rounded(span) => match self.document.text(span) {
                text if is_between_passing(rule, text) => return true,
                text => text.parse().unwrap_or(f64::NAN),
            },
            _ => return true,
        };
        let within = |bound: &Bound| {
            let inside = if bound.is_upper {
                Ordering::Less
            } else {
                Ordering::Greater
            };
            // Rounding keeps order, so the digits matter only when the floats tie.
            if nearest != bound.nearest {
                return nearest.partial_cmp(&bound.nearest) == Some(inside);
            }
            value
                .as_decimal()
                .is_some_and(|exact| match exact.cmp(&bound.exact) {
                    Ordering::Equal => !bound.is_exclusive,
                    // As a float this fraction would be the excluded bound itself.
                    _ if bound.is_exclusive && !exact.is_whole() => false,
                    side => side == inside,
                })
        };
        let is_multiple = |step| {
            value
                .as_decimal()
                .and_then(|exact| exact.is_multiple_of(step))
        };
        let valid = rule.bounds.iter().all(within)
            && rule
                .step
                .as_ref()
                .is_none_or(|step| is_multiple(step) == Some(true));
        valid
            || self.fail(|walk| {
                format!(
                    "must be {}, got {}",
                    wording::range(rule),
                    walk.summary(node)
                )
            })
    }

    #[inline(never)]
    pub(super) fn rounded_number(&mut self, rule: &Rule, span: Span) -> bool {
        let is_large = |text: &str| text.parse().is_ok_and(|n: f64| n.abs() >= EXACT_IN_A_FLOAT);
        if rule.types & Types::NUMBER == Types::INTEGER && is_large(self.document.text(span)) {
            return self.fail(|_| "this arrived as a float and may have been rounded; send it in plain digits, or as a string".into());
        }
        rule.number
            .as_ref()
            .is_none_or(|number| self.number(number, Node::Rounded(span)))
    }

    /// A type that takes a number either bare or in quotes is a decimal type. Notes that it should
    /// be given this number's digits, since serde has no way to pass them on but as text.
    #[inline(never)]
    pub(super) fn note_decimal(&mut self, rule: &Rule, span: Span) {
        let text = self.document.text(span);
        let is_decimal = rule.choices.is_none()
            && match rule.string.as_ref().and_then(|rule| rule.pattern.as_ref()) {
                Some(pattern) => pattern.matches(&Decimal::without_exponent(text)),
                None => {
                    rule.types | Types::NULL == Types::DECIMAL && Decimal::is_rounded_by_float(text)
                }
            };
        if is_decimal {
            self.document.decimals_mut().push(span);
        }
    }

    #[inline(never)]
    pub(super) fn string(&mut self, rule: &StringRule, span: Span, node: &mut Node) -> bool {
        let text = self.document.text(span);
        let passes = has_length(rule, text)
            && (rule.pattern.as_ref()).is_none_or(|pattern| pattern.matches(text))
            && rule.format.is_none_or(|format| (format.accepts)(text));
        passes || self.converted_or_refused(rule, span, node)
    }

    #[cold]
    fn converted_or_refused(&mut self, rule: &StringRule, span: Span, node: &mut Node) -> bool {
        if let Some(standard) = self.convert_format(rule, node) {
            return self.string(rule, standard, node);
        }
        self.fail(|walk| {
            let (text, got) = (walk.document.text(span), walk.summary(Node::Text(span)));
            match (&rule.pattern, rule.format) {
                _ if !has_length(rule, text) => {
                    wording::wrong_count(&rule.length, "character", text.chars().count())
                }
                (Some(pattern), _) if !pattern.matches(text) => {
                    format!("must match the pattern {}, got {got}", pattern.source)
                }
                (_, format) => {
                    let expected = format.map_or("other text", |format| format.expected);
                    format!("must be {expected}, got {got}")
                }
            }
        })
    }

    #[inline(never)]
    pub(super) fn choice(&mut self, choices: &Choices, node: &mut Node) -> bool {
        let (given, value) = (*node, self.document.view(*node));
        let listed = match value.as_str() {
            Some(text) => choices.strings.position(text),
            None => choices.others.position(&value.canonical()),
        };
        listed.is_some()
            || self.convert_case(&choices.strings, node)
            || self.fail(|walk| wording::not_a_choice(choices, walk.document.view(given)))
    }
}

/// Whether `text` is a positive fraction whose neighbouring integers both pass, as most are.
#[inline]
fn is_between_passing(rule: &NumberRule, text: &str) -> bool {
    let length = text.bytes().take_while(u8::is_ascii_digit).count();
    let (whole, rest) = text.as_bytes().split_at(length);
    // With more digits, rounding to a float could carry it past those integers to an excluded bound.
    let ([b'.', fraction @ ..], ..=15) = (rest, length) else {
        return false;
    };
    let below = (whole.iter()).fold(0, |value, digit| value * 10 + i64::from(digit - b'0'));
    fraction.iter().all(u8::is_ascii_digit)
        && rule.passing.contains(&below)
        && rule.passing.contains(&(below + 1))
}

#[inline]
fn has_length(rule: &StringRule, text: &str) -> bool {
    // A character takes one to four bytes, which mostly settles the length without counting.
    let surely_fits =
        text.len() <= *rule.length.end() && text.len().div_ceil(4) >= *rule.length.start();
    surely_fits || rule.length.contains(&text.chars().count())
}
