//! A JSON number that keeps its digits.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use bigdecimal::{BigDecimal, Zero};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use serde_json::value::RawValue;

/// Parsing and multiplying are quadratic in the digits, so their number is bounded.
const MAX_LENGTH: usize = 1000;

/// An exact decimal, read from and written as a JSON number without passing through a float.
///
/// Its size stays within the range of a double, since most JSON readers turn anything
/// beyond that into infinity or zero.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Decimal(pub(crate) BigDecimal);

/// Why a number is not a [`Decimal`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DecimalError {
    /// The text is not a number.
    Malformed,
    /// The text has more than 1,000 characters.
    TooLong,
    /// The size is above about 1.8e308.
    Overflow,
    /// The size is below about 2.2e-308, and not zero.
    Underflow,
}

impl fmt::Display for DecimalError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Malformed => f.write_str("not a decimal number"),
            Self::TooLong => write!(f, "a number may have at most {MAX_LENGTH} characters"),
            Self::Overflow => f.write_str("overflow: larger in size than 1.8e308"),
            Self::Underflow => f.write_str("underflow: closer to zero than 2.2e-308"),
        }
    }
}

impl std::error::Error for DecimalError {}

impl Decimal {
    pub(crate) fn new(value: BigDecimal) -> Result<Self, DecimalError> {
        if value.is_zero() {
            return Ok(Self(BigDecimal::zero()));
        }
        let magnitude = magnitude(&value);
        if magnitude.abs() >= 308 {
            let nearest = value.to_scientific_notation().parse::<f64>();
            if !nearest.is_ok_and(f64::is_normal) {
                return Err(if magnitude > 0 {
                    DecimalError::Overflow
                } else {
                    DecimalError::Underflow
                });
            }
        }
        Ok(Self(value.normalized()))
    }
}

/// The power of ten of the first digit.
fn magnitude(value: &BigDecimal) -> i128 {
    i128::from(value.digits()) - 1 - i128::from(value.fractional_digit_count())
}

impl FromStr for Decimal {
    type Err = DecimalError;

    fn from_str(text: &str) -> Result<Self, DecimalError> {
        if text.len() > MAX_LENGTH {
            return Err(DecimalError::TooLong);
        }
        let value: BigDecimal = text.parse().map_err(|_| DecimalError::Malformed)?;
        // Refused here, because formatting an exponent near the end of `i64` would overflow.
        match magnitude(&value) {
            400.. if !value.is_zero() => Err(DecimalError::Overflow),
            ..-400 if !value.is_zero() => Err(DecimalError::Underflow),
            _ => Self::new(value),
        }
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Wide enough to write out any 256-bit token amount.
        if (-40..80).contains(&magnitude(&self.0)) {
            self.0.write_plain_string(f)
        } else {
            self.0.write_scientific_notation(f)
        }
    }
}

impl Serialize for Decimal {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        RawValue::from_string(self.to_string())
            .map_err(ser::Error::custom)?
            .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Decimal {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Box::<RawValue>::deserialize(deserializer)?
            .get()
            .parse()
            .map_err(de::Error::custom)
    }
}

impl JsonSchema for Decimal {
    fn schema_name() -> Cow<'static, str> {
        "Decimal".into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "number" })
    }
}
