//! Exact arithmetic on JSON numbers, for when a float would give the wrong answer.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;

/// `digits × 10^exponent`, in the one form that each value has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decimal {
    negative: bool,
    /// No leading or trailing zeros; empty for zero.
    digits: String,
    exponent: i64,
}

impl Decimal {
    /// Reads text that is known to be a JSON number.
    pub fn new(text: &str) -> Self {
        // Far past any real magnitude, and far from overflowing when lengths are added to it.
        const HUGE: i64 = 1 << 60;
        let (mantissa, power) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let overflowed = if power.starts_with('-') { -HUGE } else { HUGE };
        let power = power.parse().unwrap_or(overflowed).clamp(-HUGE, HUGE);
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let mut digits = whole.trim_start_matches('-').to_owned() + fraction;
        let trailing = digits
            .bytes()
            .rev()
            .take_while(|&digit| digit == b'0')
            .count();
        digits.truncate(digits.len() - trailing);
        digits.drain(..digits.bytes().take_while(|&digit| digit == b'0').count());
        let exponent = power - fraction.len() as i64 + trailing as i64;
        Self {
            negative: text.starts_with('-') && !digits.is_empty(),
            exponent: if digits.is_empty() { 0 } else { exponent },
            digits,
        }
    }

    /// A JSON number as decimal types read it. Trailing zeros are kept, since they give its scale.
    pub(crate) fn without_exponent(text: &str) -> Cow<'_, str> {
        match text.contains(['e', 'E']) {
            true => Self::new(text).to_string().into(),
            false => text.into(),
        }
    }

    /// Whether the nearest float would be written with other digits than this JSON number.
    pub(crate) fn is_rounded_by_float(text: &str) -> bool {
        let is_kept = |float: f64| Self::new(&format!("{float:e}")) == Self::new(text);
        (text.len() > 15 || text.contains(['e', 'E'])) && !text.parse().is_ok_and(is_kept)
    }

    pub(crate) fn is_zero(&self) -> bool {
        self.digits.is_empty()
    }

    pub(crate) fn is_negative(&self) -> bool {
        self.negative
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.exponent >= 0
    }

    /// The absolute value, if it is whole and fits.
    pub(crate) fn magnitude(&self) -> Option<u128> {
        if self.is_zero() {
            return Some(0);
        }
        let scale = 10_u128.checked_pow(self.exponent.try_into().ok()?)?;
        self.digits.parse::<u128>().ok()?.checked_mul(scale)
    }

    pub(crate) fn to_i128(&self) -> Option<i128> {
        match self.negative {
            true => 0_i128.checked_sub_unsigned(self.magnitude()?),
            false => self.magnitude()?.try_into().ok(),
        }
    }

    /// Whether this is a whole number of `step`s. `None` if the step is zero or has over 19 digits.
    pub(crate) fn is_multiple_of(&self, step: &Self) -> Option<bool> {
        let divisor = u128::from(step.digits.parse::<u64>().ok()?);
        let Ok(zeros) = usize::try_from(self.exponent - step.exponent) else {
            return Some(self.is_zero());
        };
        // A `u64` has at most 64 factors of two or five, so further zeros change nothing.
        let digits = self
            .digits
            .bytes()
            .chain(std::iter::repeat_n(b'0', zeros.min(64)));
        let remainder = digits.fold(0, |rest, digit| {
            (rest * 10 + u128::from(digit - b'0')) % divisor
        });
        Some(remainder == 0)
    }

    /// Where the decimal point falls, counted from the first digit.
    fn point(&self) -> i64 {
        self.digits.len() as i64 + self.exponent
    }
}

impl Ord for Decimal {
    fn cmp(&self, other: &Self) -> Ordering {
        let size = (!self.is_zero(), self.point(), &self.digits).cmp(&(
            !other.is_zero(),
            other.point(),
            &other.digits,
        ));
        match (self.negative, other.negative) {
            (false, false) => size,
            (true, true) => size.reverse(),
            (true, false) => Ordering::Less,
            (false, true) => Ordering::Greater,
        }
    }
}

impl PartialOrd for Decimal {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// A JSON number, without an exponent wherever that stays short.
impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (sign, digits) = (if self.negative { "-" } else { "" }, &self.digits);
        let zeros = |count: i64| "0".repeat(count.unsigned_abs() as usize);
        match (self.exponent, self.point()) {
            _ if self.is_zero() => f.write_str("0"),
            (exponent @ 0..=40, _) => write!(f, "{sign}{digits}{}", zeros(exponent)),
            (..0, point @ -40..=0) => write!(f, "{sign}0.{}{digits}", zeros(point)),
            (..0, point @ 1..) => {
                let (whole, fraction) = digits.split_at(point as usize);
                write!(f, "{sign}{whole}.{fraction}")
            }
            (exponent, _) => write!(f, "{sign}{digits}e{exponent}"),
        }
    }
}
