//! Exact decimal arithmetic. Needs no settings, and runs on WebAssembly.

use std::num::NonZeroU64;

use bigdecimal::{BigDecimal, RoundingMode, Zero};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tool_runtime::{ToolError, tool};

pub use crate::decimal::{Decimal, DecimalError};

/// Significant digits kept of a quotient that does not end: those of IEEE 754's decimal128.
const QUOTIENT_DIGITS: NonZeroU64 = NonZeroU64::new(34).unwrap();

/// What to do with the two numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[expect(
    missing_docs,
    reason = "variant docs would lengthen every model's prompt"
)]
#[schemars(description = "")]
pub enum Operation {
    Add,
    Subtract,
    Multiply,
    Divide,
}

/// The answer.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Calculation {
    /// The value.
    pub result: Decimal,
    /// False when a quotient was rounded to 34 significant digits.
    pub exact: bool,
}

/// Adds, subtracts, multiplies or divides two numbers in exact decimals, so 0.1 + 0.2 is 0.3.
#[tool(
    title = "Calculate",
    read_only,
    open_world = false,
    name = "calculator",
    tags("math")
)]
pub async fn definition(
    /// What to do with `a` and `b`.
    operation: Operation,
    /// The first number.
    a: Decimal,
    /// The second number: the one subtracted, or the divisor.
    b: Decimal,
) -> Calculation;

/// This pack's implementation of [`definition`].
#[tool(implements = definition)]
pub async fn calculator(
    operation: Operation,
    a: Decimal,
    b: Decimal,
) -> Result<Calculation, ToolError> {
    let (value, exact) = match operation {
        Operation::Add => (a.0 + b.0, true),
        Operation::Subtract => (a.0 - b.0, true),
        Operation::Multiply => (a.0 * b.0, true),
        Operation::Divide => divide(&a.0, &b.0)?,
    };
    let result = Decimal::new(value).map_err(|error| ToolError::failed(error.to_string()))?;
    Ok(Calculation { result, exact })
}

fn divide(a: &BigDecimal, b: &BigDecimal) -> Result<(BigDecimal, bool), ToolError> {
    if b.is_zero() {
        return Err(ToolError::invalid_argument("/b", "division by zero"));
    }
    let quotient = a / b;
    Ok(if &quotient * b == *a {
        (quotient, true)
    } else {
        (
            quotient.with_precision_round(QUOTIENT_DIGITS, RoundingMode::HalfEven),
            false,
        )
    })
}
