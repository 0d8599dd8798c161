//! `min` and `max`, or `min_len` and `max_len`: numbers, or constants that only the compiler can read.

use std::fmt::{self, Display};

use proc_macro2::Span;
use quote::ToTokens;
use syn::Expr;
use syn::spanned::Spanned;

use crate::faults::Faults;
use crate::syntax::{Keyed, Number};

#[derive(Clone)]
pub enum Bound {
    Literal(Number),
    Constant(Box<Expr>),
}

impl Bound {
    pub fn span(&self) -> Span {
        match self {
            Self::Literal(number) => number.span,
            Self::Constant(expression) => expression.span(),
        }
    }
}

impl darling::FromMeta for Bound {
    fn from_expr(value: &Expr) -> darling::Result<Self> {
        match (syn::parse2(value.to_token_stream()), value) {
            (Ok(number), _) => Ok(Self::Literal(number)),
            (Err(error), Expr::Lit(_)) => Err(error.into()),
            (Err(_), _) => Ok(Self::Constant(Box::new(value.clone()))),
        }
    }
}

impl Display for Bound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Literal(number) => number.fmt(f),
            Self::Constant(expression) => f.write_str(
                &expression
                    .to_token_stream()
                    .to_string()
                    .replace(" :: ", "::"),
            ),
        }
    }
}

/// The range of a number, or of a length.
pub struct Bounds {
    pub min: Option<Keyed<Bound>>,
    pub max: Option<Keyed<Bound>>,
    pub of_length: bool,
}

/// A claim that `low` is not above `high`, and what to say at `span` if it is.
pub struct Order {
    pub low: Bound,
    pub high: Bound,
    pub span: Span,
    pub message: String,
}

impl Order {
    /// Whether it holds, unless that depends on a constant.
    pub fn holds(&self) -> Option<bool> {
        match (&self.low, &self.high) {
            (Bound::Literal(low), Bound::Literal(high)) => Some(low.compare(high).is_le()),
            _ => None,
        }
    }
}

impl Bounds {
    /// Reports a range that holds nothing, and forgets it so that no value is blamed for it.
    pub fn checked(mut self, faults: &mut Faults) -> Self {
        if let Some(order) = self.order().filter(|order| order.holds() == Some(false)) {
            faults.at(order.span, order.message);
            (self.min, self.max) = (None, None);
        }
        self
    }

    pub fn each(&self) -> impl Iterator<Item = &Keyed<Bound>> {
        self.min.iter().chain(&self.max)
    }

    /// That the range holds some value.
    pub fn order(&self) -> Option<Order> {
        let (min, max) = (self.min.as_ref()?, self.max.as_ref()?);
        let (suffix, span) = match self.of_length {
            true => ("_len", min.key),
            false => ("", min.value.span()),
        };
        Some(Order {
            low: min.value.clone(),
            high: max.value.clone(),
            span,
            message: format!(
                "`min{suffix}` is above `max{suffix}` ({}), so no value is allowed; swap or change them",
                max.value
            ),
        })
    }

    /// That the range holds `size`, which is that of a default or an example.
    pub fn around(&self, size: Number, role: &str) -> Vec<Order> {
        let [below, above] = match self.of_length {
            true => ["shorter than `min_len", "longer than `max_len"],
            false => ["below `min", "above `max"],
        };
        let (span, size) = (size.span, Bound::Literal(size));
        let order = |low: &Bound, high: &Bound, words, bound: &Bound| Order {
            low: low.clone(),
            high: high.clone(),
            span,
            message: format!("this {role} is {words} = {bound}`; change one of them"),
        };
        let min = (self.min.iter()).map(|min| order(&min.value, &size, below, &min.value));
        let max = (self.max.iter()).map(|max| order(&size, &max.value, above, &max.value));
        min.chain(max).collect()
    }
}
