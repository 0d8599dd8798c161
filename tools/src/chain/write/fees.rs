//! Gas limits and prices.

use alloy_primitives::U256;
use serde::{Deserialize, Serialize};
use tool_runtime::{ErrorKind, ToolError};

use crate::chain::decimal;

/// The limit for a call that used this much when it had plenty.
///
/// `eth_estimateGas` will not do: it finds the least gas that avoids a revert, and with that much a
/// call inside try/catch fails quietly. Gas used is net of refunds, which are up to a fifth of
/// what is needed. The 20% margin goes on top.
pub(super) fn gas_limit(used: u64) -> u64 {
    used.saturating_mul(5 * 6) / (4 * 5)
}

/// What a transaction offers for each unit of gas.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Price {
    pub max_fee: u128,
    pub tip: u128,
}

/// What the chain asks for each unit of gas.
pub(super) struct Fees {
    pub base: u128,
    pub tip: u128,
}

impl Fees {
    /// The most that the call may spend: a power of ten with room to spare, so that it is the same
    /// from one block to the next and still enough once consent has come.
    pub fn budget(&self, gas: u64, cap: Option<U256>) -> Result<U256, ToolError> {
        let double =
            (U256::from(self.base) + U256::from(self.tip)) * U256::from(gas) * U256::from(2);
        let roomy = U256::from(10).pow(U256::from(double.to_string().len()));
        let least = self.least() * U256::from(gas);
        match cap {
            Some(cap) if cap < least => {
                let (least, cap) = (decimal(least, 18), decimal(cap, 18));
                Err(ToolError::new(
                    ErrorKind::Denied,
                    format!("gas could cost {least}, over the operator's cap of {cap} (MAX_FEE)"),
                ))
            }
            cap => Ok(roomy.min(cap.unwrap_or(U256::MAX))),
        }
    }

    /// Offers twice the base fee, or as much as the budget and the balance allow.
    pub fn price(&self, gas: u64, budget: U256, balance: U256) -> Result<Price, ToolError> {
        let gas = U256::from(gas.max(1));
        let least = self.least() * gas;
        let shortfall = |what: &str, available| {
            ToolError::failed(format!(
                "gas could now cost {}, but {what} {}",
                decimal(least, 18),
                decimal(available, 18)
            ))
        };
        if budget < least {
            return Err(shortfall("consent was given for", budget));
        }
        if balance < least {
            return Err(shortfall("the signing account holds", balance));
        }
        let generous = self.base.saturating_mul(2).saturating_add(self.tip);
        Ok(Price {
            max_fee: generous.min((budget.min(balance) / gas).saturating_to()),
            tip: self.tip,
        })
    }

    /// Survives about two full blocks, each of which raises the base fee by an eighth.
    fn least(&self) -> U256 {
        U256::from(self.base) + U256::from(self.base / 4) + U256::from(self.tip)
    }
}
