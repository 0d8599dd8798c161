//! The leverage strategy's collateral and debt, and how risky they are.

use alloy_primitives::{U256, uint};
use tool_runtime::ToolError;

use super::contracts::{ILeverage, IOracle, IPool};
use super::layout::LeverageLayout;
pub(super) use crate::aave::Level;
use crate::chain::{Answers, Read, Reads, WAD, mul_div, percent, ratio_as_number};

const WARNING_LTV: U256 = uint!(700_000_000_000_000_000_U256);
const CRITICAL_LTV: U256 = uint!(800_000_000_000_000_000_U256);

/// Debt over collateral. A later variant is worse than any earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Ltv {
    Ratio(U256),
    /// Debt without collateral.
    Unbacked,
}

impl Ltv {
    pub fn of(debt: U256, collateral: U256) -> Result<Self, ToolError> {
        match (debt.is_zero(), collateral.is_zero()) {
            (true, _) => Ok(Self::Ratio(U256::ZERO)),
            (false, true) => Ok(Self::Unbacked),
            (false, false) => mul_div(debt, WAD, collateral).map(Self::Ratio),
        }
    }

    pub fn level(self) -> Level {
        match self {
            Self::Ratio(ratio) if ratio < WARNING_LTV => Level::Safe,
            Self::Ratio(ratio) if ratio < CRITICAL_LTV => Level::Warning,
            _ => Level::Critical,
        }
    }

    pub fn number(self) -> Option<f64> {
        match self {
            Self::Ratio(ratio) => Some(ratio_as_number(ratio)),
            Self::Unbacked => None,
        }
    }

    pub fn percent(self, decimals: u8) -> String {
        match self {
            Self::Ratio(ratio) => percent(ratio, decimals),
            Self::Unbacked => "infinite (debt without collateral)".to_owned(),
        }
    }

    /// For a preview: never less than the truth, and coarse enough to stay the same while interest
    /// accrues. That is a whole percent, or two digits from 1000% on.
    pub fn rounded_up(self) -> String {
        let Self::Ratio(ratio) = self else {
            return self.percent(0);
        };
        let digits = ratio.to_string().len();
        let step = U256::from(10).pow(U256::from(if digits > 19 { digits - 2 } else { 16 }));
        percent(ratio.div_ceil(step).saturating_mul(step), 0)
    }
}

pub(super) struct Position {
    pub collateral: U256,
    /// In WETH.
    pub debt: U256,
    /// The debt in the collateral's token.
    pub debt_value: U256,
    /// Collateral tokens for one WETH, in fixed point.
    pub price: U256,
    pub ltv: Ltv,
    pub paused: bool,
}

/// The figures come from the pool. The strategy's own `getLTV()` divides WETH by LINK.
#[derive(Clone, Copy)]
pub(super) struct PositionReads<'a> {
    pub layout: &'a LeverageLayout,
    collateral: Read<IPool::getUnderlyingValueCall>,
    debt: Read<IPool::getUserDebtCall>,
    price: Read<IOracle::getPriceCall>,
    paused: Read<ILeverage::pausedCall>,
}

impl<'a> PositionReads<'a> {
    pub fn add(reads: &mut Reads, layout: &'a LeverageLayout) -> Self {
        let (user, weth) = (layout.address, layout.weth.address);
        Self {
            layout,
            collateral: reads.add(
                layout.pool,
                IPool::getUnderlyingValueCall {
                    user,
                    token: layout.asset.address,
                },
            ),
            debt: reads.add(layout.pool, IPool::getUserDebtCall { user, token: weth }),
            price: reads.add(layout.oracle, IOracle::getPriceCall { token: weth }),
            paused: reads.add(user, ILeverage::pausedCall {}),
        }
    }

    pub fn is_paused(&self, answers: &Answers) -> Result<bool, ToolError> {
        answers.get(self.paused)
    }

    pub fn get(&self, answers: &Answers) -> Result<Position, ToolError> {
        let (collateral, debt, price) = (
            answers.get(self.collateral)?,
            answers.get(self.debt)?,
            answers.get(self.price)?,
        );
        if price.is_zero() && !debt.is_zero() {
            return Err(ToolError::failed(
                "the oracle prices WETH at zero, so the debt cannot be valued",
            ));
        }
        let scaled_price = mul_div(price, self.layout.asset.unit(), U256::ONE)?;
        let debt_value = mul_div(debt, scaled_price, self.layout.weth.unit() * WAD)?;
        // Dust that is valued at nothing is still debt.
        let ltv = Ltv::of(
            if collateral.is_zero() {
                debt
            } else {
                debt_value
            },
            collateral,
        )?;
        Ok(Position {
            collateral,
            debt,
            debt_value,
            price,
            ltv,
            paused: self.is_paused(answers)?,
        })
    }
}
