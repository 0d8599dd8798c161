//! Numbers that are not plain 64-bit integers.

use std::str::FromStr;

use serde::de::Error as _;

use super::DecodeError;
use crate::json::Decimal;
use crate::wording::excerpt;

/// A number in the narrowest type that loses nothing an integer would keep.
pub(super) enum Exact {
    Signed(i64),
    Unsigned(u64),
    WideSigned(i128),
    WideUnsigned(u128),
    Float(f64),
}

impl Exact {
    pub(super) fn read(text: &str) -> Result<Self, DecodeError> {
        let float: f64 = read_float(text)?;
        if float.fract() != 0.0 {
            return Ok(Self::Float(float));
        }
        let exact = Decimal::new(text);
        let signed = exact.to_i128();
        if let Some(value) = signed.and_then(|value| value.try_into().ok()) {
            Ok(Self::Unsigned(value))
        } else if let Some(value) = signed.and_then(|value| value.try_into().ok()) {
            Ok(Self::Signed(value))
        } else if text.contains(['.', 'e', 'E']) || exact == Decimal::new(&format!("{float:e}")) {
            Ok(Self::Float(float))
        } else if let Some(value) = signed {
            Ok(Self::WideSigned(value))
        } else {
            let unsigned = exact.magnitude().filter(|_| !exact.is_negative());
            unsigned
                .map(Self::WideUnsigned)
                .ok_or_else(|| out_of_range(text, "an integer"))
        }
    }
}

/// The nearest float, unless that would be an infinity or a false zero.
#[inline]
pub(super) fn read_float<F: FromStr + Into<f64> + Copy>(text: &str) -> Result<F, DecodeError> {
    let fits = |float: &F| {
        let float: f64 = (*float).into();
        float.is_finite() && (float != 0.0 || Decimal::new(text).is_zero())
    };
    let float = text.parse().ok().filter(fits);
    float.ok_or_else(|| out_of_range(text, std::any::type_name::<F>()))
}

#[cold]
pub(super) fn out_of_range(number: &str, target: &str) -> DecodeError {
    DecodeError::custom(format!("{} does not fit in {target}", excerpt(number, 60)))
}
