//! Exact amounts, and the integer arithmetic on them.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use alloy_primitives::{U256, U512, uint};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, de};
use tool_runtime::ToolError;

/// One, in the 18-decimal fixed point of prices and ratios.
pub const WAD: U256 = uint!(1_000_000_000_000_000_000_U256);

const MAX_TEXT_LEN: usize = 160;
const TOO_LARGE: &str = "the amount is too large";

/// A positive decimal number in human units, such as `"1.5"` for one and a half tokens.
///
/// ```
/// let amount: tools::chain::Amount = "1.50".parse()?;
/// assert_eq!(amount.in_base_units(6)?.to_string(), "1500000");
/// assert!(amount.in_base_units(0).is_err());
/// # Ok::<(), String>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Amount {
    digits: U256,
    /// The fewest decimals that the number can be written with.
    decimals: u8,
}

impl Amount {
    /// The amount in the smallest units of a token with this many decimals. Never rounds.
    pub fn in_base_units(self, decimals: u8) -> Result<U256, String> {
        let padding = decimals.checked_sub(self.decimals).ok_or_else(|| {
            format!(
                "{self} has {} decimals, but at most {decimals} are possible",
                self.decimals
            )
        })?;
        shifted(self.digits, padding.into()).ok_or_else(|| TOO_LARGE.to_owned())
    }

    /// As a limit on a token with this many decimals, rounded down.
    pub(super) fn as_limit(self, decimals: u8) -> U256 {
        match self.decimals.checked_sub(decimals) {
            Some(excess) => {
                shifted(U256::ONE, excess.into()).map_or(U256::ZERO, |step| self.digits / step)
            }
            None => self.in_base_units(decimals).unwrap_or(U256::MAX),
        }
    }
}

impl FromStr for Amount {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const SHAPE: &str = "write the amount as a plain decimal number such as \"1250.5\", without separators, units or hex";
        const POSITIVE: &str = "the amount must be more than zero";
        let text = text.trim();
        if text.len() > MAX_TEXT_LEN {
            return Err("the amount has too many digits");
        }
        if text.starts_with('-') {
            return Err(POSITIVE);
        }
        let (number, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let exponent: i16 = exponent.parse().map_err(|_| SHAPE)?;
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let all = format!("{whole}{fraction}");
        // "05" is as likely a mistyped "0.5" as it is five.
        let zero_padded = whole.len() > 1 && whole.starts_with('0');
        if all.is_empty() || zero_padded || !all.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err(SHAPE);
        }
        let significant = all.trim_end_matches('0');
        if significant.is_empty() {
            return Err(POSITIVE);
        }
        let digits =
            U256::from_str_radix(significant, 10).map_err(|_| "the amount has too many digits")?;
        let power = i64::from(exponent) + whole.len() as i64 - significant.len() as i64;
        Ok(Self {
            digits: shifted(digits, power.max(0).unsigned_abs()).ok_or(TOO_LARGE)?,
            decimals: u8::try_from((-power).max(0))
                .map_err(|_| "the amount has too many decimals")?,
        })
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&decimal(self.digits, self.decimals))
    }
}

impl<'de> Deserialize<'de> for Amount {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?
            .parse()
            .map_err(de::Error::custom)
    }
}

impl JsonSchema for Amount {
    fn schema_name() -> Cow<'static, str> {
        "Amount".into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string" })
    }
}

fn shifted(value: U256, places: u64) -> Option<U256> {
    U256::from(10)
        .checked_pow(U256::from(places))?
        .checked_mul(value)
}

/// `units` in human units, with every digit and no trailing zero.
pub fn decimal(units: U256, decimals: u8) -> String {
    let decimals = usize::from(decimals);
    let digits = format!("{:0>width$}", units.to_string(), width = decimals + 1);
    let (whole, fraction) = digits.split_at(digits.len() - decimals);
    match fraction.trim_end_matches('0') {
        "" => whole.to_owned(),
        fraction => format!("{whole}.{fraction}"),
    }
}

/// `a × b ÷ divisor`, rounded down as the contracts do.
pub fn mul_div(a: U256, b: U256, divisor: U256) -> Result<U256, ToolError> {
    (U512::from(a) * U512::from(b))
        .checked_div(U512::from(divisor))
        .and_then(|quotient| U256::checked_from_limbs_slice(quotient.as_limbs()))
        .ok_or_else(|| {
            ToolError::failed("the contracts report figures too extreme to calculate with")
        })
}

/// A fixed-point ratio as a percentage, with at most 16 decimals. Rounding down keeps it on its own side of a band's edge.
pub fn percent(ratio: U256, decimals: u8) -> String {
    let decimals = decimals.min(16);
    let step = U256::from(10u64.pow(16 - u32::from(decimals)));
    format!("{}%", decimal(ratio / step, decimals))
}

/// A fixed-point ratio as a JSON number. For results only: decisions are made on the integer.
pub fn ratio_as_number(ratio: U256) -> f64 {
    decimal(ratio, 18)
        .parse()
        .expect("digits and a point are a number")
}
