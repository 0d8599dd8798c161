//! Handing a value to code that takes only `serde_json::Value`.

use serde_json::{Number, Value};

use super::{Decimal, Json, Node};
use crate::Issue;

impl Json<'_> {
    /// The issue that [`to_exact_value`](Self::to_exact_value) would give, found without the copy.
    pub fn rounding_issue(self) -> Option<Issue> {
        self.has_rounded_number()
            .then(|| self.to_exact_value().err())?
    }

    fn has_rounded_number(self) -> bool {
        match self.node() {
            Node::Number(span) | Node::Rounded(span) => {
                Decimal::is_rounded_by_float(self.document.text(span))
            }
            Node::Array(_) => self.items().any(Self::has_rounded_number),
            Node::Object(_) => self.members().any(|(_, value)| value.has_rounded_number()),
            _ => false,
        }
    }

    /// The same value, or an issue at the first number that a `Value` would round.
    pub fn to_exact_value(self) -> Result<Value, Issue> {
        let inside = |segment: &dyn ToString, child: Self| {
            child.to_exact_value().map_err(|mut issue| {
                issue.nest_under(&segment.to_string());
                issue
            })
        };
        match self.node() {
            Node::Null => Ok(Value::Null),
            Node::True => Ok(true.into()),
            Node::False => Ok(false.into()),
            Node::Int(value) => Ok(value.into()),
            Node::Text(_) => Ok(self.as_str().into()),
            Node::Number(span) | Node::Rounded(span) => {
                let text = self.document.text(span);
                let is_same =
                    |number: &Number| Decimal::new(&number.to_string()) == Decimal::new(text);
                text.parse()
                    .ok()
                    .filter(is_same)
                    .map(Value::Number)
                    .ok_or_else(|| {
                        let advice = "give a 64-bit integer, or at most 15 significant digits";
                        Issue::new(
                            "",
                            format!("{} would be rounded on the way; {advice}", self.summary()),
                        )
                    })
            }
            Node::Array(_) => self
                .items()
                .enumerate()
                .map(|(index, item)| inside(&index, item))
                .collect(),
            Node::Object(_) => self
                .members()
                .map(|(key, value)| Ok((key, inside(&key, value)?)))
                .collect(),
        }
    }
}
