//! A schema in the form that the checker walks.

use std::collections::HashMap;
use std::ops::{Range, RangeInclusive};

use super::format::Format;
use super::pattern::Pattern;
use super::types::Types;
use crate::json::{Decimal, Node};

/// A rule's position in its checker. The root is first.
pub(super) type RuleId = usize;

/// Lists longer than this are searched through a hash map.
const FEW: usize = 16;

/// One subschema, its keywords grouped by the type that they apply to.
#[derive(Debug)]
pub(super) struct Rule {
    /// What `type`, `enum` and `const` allow.
    pub(super) types: Types,
    /// What could pass, once references and unions are followed too.
    pub(super) possible: Types,
    pub(super) choices: Option<Box<Choices>>,
    pub(super) number: Option<Box<NumberRule>>,
    pub(super) string: Option<Box<StringRule>>,
    pub(super) array: Option<Box<ArrayRule>>,
    pub(super) object: Option<Box<ObjectRule>>,
    /// Other rules that apply to the same value.
    pub(super) applied: Vec<Applied>,
    pub(super) obvious: Obvious,
}

/// The values that pass a rule at a glance, as most items and members do.
#[derive(Debug)]
pub(super) struct Obvious {
    integers: Range<i64>,
    /// Strings, by their length in bytes.
    string_bytes: Range<usize>,
    booleans: bool,
}

impl Obvious {
    const NONE: Self = Self {
        integers: 0..0,
        string_bytes: 0..0,
        booleans: false,
    };

    pub(super) fn of(rule: &Rule) -> Self {
        let mut obvious = Self::NONE;
        if rule.choices.is_some() || !rule.applied.is_empty() {
            return obvious;
        }
        obvious.booleans = rule.types.meets(Types::BOOLEAN);
        if rule.types.meets(Types::INTEGER) {
            obvious.integers = match &rule.number {
                Some(number) => *number.passing.start()..number.passing.end().saturating_add(1),
                None => i64::MIN..i64::MAX,
            };
        }
        if rule.types.meets(Types::STRING) {
            obvious.string_bytes = match rule.string.as_deref() {
                Some(string) if string.pattern.is_some() || string.format.is_some() => 0..0,
                // A character takes one to four bytes.
                Some(StringRule { length, .. }) => {
                    let fewest = length.start().saturating_mul(4).saturating_sub(3);
                    fewest..length.end().saturating_add(1)
                }
                None => 0..usize::MAX,
            };
        }
        obvious
    }

    #[inline(always)]
    pub(super) fn includes(&self, node: Node) -> bool {
        match node {
            Node::Int(int) => self.integers.contains(&int),
            Node::Text(span) => self.string_bytes.contains(&span.len()),
            _ => self.booleans && matches!(node, Node::True | Node::False),
        }
    }
}

impl Rule {
    pub(super) fn of_types(types: Types) -> Self {
        Self {
            types,
            possible: types,
            choices: None,
            number: None,
            string: None,
            array: None,
            object: None,
            applied: Vec::new(),
            obvious: Obvious::NONE,
        }
    }
}

/// The values of `enum` or `const`.
#[derive(Debug)]
pub(super) struct Choices {
    pub(super) strings: Names,
    /// Every other value, as canonical JSON.
    pub(super) others: Names,
}

#[derive(Debug)]
pub(super) struct NumberRule {
    pub(super) bounds: Vec<Bound>,
    pub(super) step: Option<Decimal>,
    /// Integers known to pass with no further arithmetic.
    pub(super) passing: RangeInclusive<i64>,
}

#[derive(Debug)]
pub(super) struct Bound {
    pub(super) exact: Decimal,
    pub(super) nearest: f64,
    pub(super) is_upper: bool,
    pub(super) is_exclusive: bool,
}

#[derive(Debug)]
pub(super) struct StringRule {
    pub(super) length: RangeInclusive<usize>,
    pub(super) pattern: Option<Pattern>,
    pub(super) format: Option<Format>,
}

#[derive(Debug)]
pub(super) struct ArrayRule {
    pub(super) length: RangeInclusive<usize>,
    pub(super) prefix: Vec<RuleId>,
    pub(super) items: Option<RuleId>,
    pub(super) unique: bool,
    pub(super) contains: Option<(RuleId, RangeInclusive<usize>)>,
}

#[derive(Debug)]
pub(super) struct ObjectRule {
    /// The declared keys, required ones first.
    pub(super) names: Names,
    /// The rule for each of `names`; none for a key that only `required` mentions.
    pub(super) rules: Vec<Option<RuleId>>,
    /// How many of `names` are required.
    pub(super) required: usize,
    pub(super) patterns: Vec<(Pattern, RuleId)>,
    pub(super) others: OtherKeys,
    pub(super) keys: Option<RuleId>,
    pub(super) size: RangeInclusive<usize>,
}

/// What `additionalProperties` says.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum OtherKeys {
    Allowed,
    Refused,
    Checked(RuleId),
}

#[derive(Debug)]
pub(super) enum Applied {
    Reference(RuleId),
    All(RuleId),
    Union {
        branches: Vec<RuleId>,
        exclusive: bool,
        tag: Option<Tag>,
    },
    Not(RuleId),
    If {
        condition: RuleId,
        then: Option<RuleId>,
        otherwise: Option<RuleId>,
    },
    WithKey {
        key: String,
        rule: RuleId,
    },
}

impl Applied {
    pub(super) fn rules(&self) -> Vec<RuleId> {
        match self {
            Self::Reference(rule)
            | Self::All(rule)
            | Self::Not(rule)
            | Self::WithKey { rule, .. } => {
                vec![*rule]
            }
            Self::Union { branches, .. } => branches.clone(),
            Self::If {
                condition,
                then,
                otherwise,
            } => [Some(*condition), *then, *otherwise]
                .into_iter()
                .flatten()
                .collect(),
        }
    }
}

/// The key whose value tells a union's object branches apart.
#[derive(Debug)]
pub(super) struct Tag {
    pub(super) key: String,
    pub(super) values: Names,
    /// The branch for each of `values`.
    pub(super) branches: Vec<RuleId>,
}

/// An ordered list of distinct strings that is quick to search.
#[derive(Debug)]
pub(super) struct Names {
    list: Vec<String>,
    index: HashMap<String, usize>,
}

impl Names {
    pub(super) fn new(names: impl IntoIterator<Item = String>) -> Self {
        let (list, index) = (Vec::new(), HashMap::new());
        let mut all = Self { list, index };
        for name in names {
            if all.position(&name).is_none() {
                all.list.push(name);
            }
            if all.list.len() > FEW {
                let places = all.list.iter().enumerate().skip(all.index.len());
                all.index
                    .extend(places.map(|(place, name)| (name.clone(), place)));
            }
        }
        all
    }

    #[inline]
    pub(super) fn position(&self, name: &str) -> Option<usize> {
        if self.list.len() > FEW {
            self.index.get(name).copied()
        } else {
            self.list.iter().position(|known| known == name)
        }
    }

    #[inline]
    pub(super) fn as_slice(&self) -> &[String] {
        &self.list
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &str> {
        self.list.iter().map(String::as_str)
    }
}
