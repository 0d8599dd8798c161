//! Any account on an Aave V3 pool.

use alloy_primitives::{Address, U256, uint};
use schemars::JsonSchema;
use serde::Serialize;
use tool_runtime::ToolError;

use super::contracts::IAave;
use super::position::{Level, Ltv};
use crate::chain::{Account, Chain, Origin, Reads, WAD, decimal, mul_div, percent};

// Fixed LTV bands would not do: one account is liquidated at 65%, and one in e-mode at 95%.
const WARNING_HEALTH: U256 = uint!(1_150_000_000_000_000_000_U256);
const CRITICAL_HEALTH: U256 = uint!(1_050_000_000_000_000_000_U256);

#[derive(Clone, Copy, Debug)]
pub(super) struct AaveMarket {
    pool: Address,
    /// Of the currency that the market values everything in.
    pub decimals: u8,
}

pub(super) struct AavePosition {
    pub collateral: U256,
    pub debt: U256,
    pub ltv: Ltv,
    pub level: Level,
    pub health: Health,
    pub origin: Origin,
}

/// Aave's own view of an account.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Health {
    account: Account,
    /// Liquidation starts below 1. Null without debt.
    health_factor: Option<String>,
    /// The LTV at which liquidation starts.
    liquidation_threshold: String,
    /// How far the collateral's value can fall before liquidation. Null without debt.
    distance_to_liquidation: Option<String>,
}

impl AaveMarket {
    pub async fn discover(chain: &Chain, pool: Address) -> Result<Self, ToolError> {
        let provider = chain
            .read_one(pool, IAave::ADDRESSES_PROVIDERCall {})
            .await?;
        let oracle = chain
            .read_one(provider, IAave::getPriceOracleCall {})
            .await?;
        let unit = chain
            .read_one(oracle, IAave::BASE_CURRENCY_UNITCall {})
            .await?;
        let decimals = (0..=36).find(|decimals| U256::from(10).pow(U256::from(*decimals)) == unit);
        let decimals = decimals.ok_or_else(|| {
            ToolError::failed(format!(
                "the pool's base currency unit, {unit}, is no power of ten"
            ))
        })?;
        Ok(Self { pool, decimals })
    }

    pub async fn position(
        self,
        chain: &Chain,
        account: Account,
    ) -> Result<AavePosition, ToolError> {
        let mut reads = Reads::new();
        let data = reads.add(self.pool, IAave::getUserAccountDataCall { user: account.0 });
        let answers = chain.read(&reads).await?;
        let data = answers.get(data)?;

        let ltv = Ltv::of(data.debt, data.collateral)?;
        let factor = Some(data.healthFactor).filter(|_| !data.debt.is_zero());
        let level = match factor {
            Some(factor) if factor < CRITICAL_HEALTH => Level::Critical,
            Some(factor) if factor < WARNING_HEALTH => Level::Warning,
            _ => Level::Safe,
        };
        let distance = factor
            .map(|factor| mul_div(factor.saturating_sub(WAD), WAD, factor.max(WAD)))
            .transpose()?;
        let health = Health {
            account,
            health_factor: factor.map(|factor| decimal(factor, 18)),
            liquidation_threshold: format!("{}%", decimal(data.liquidationThreshold, 2)),
            distance_to_liquidation: distance.map(|distance| percent(distance, 2)),
        };
        Ok(AavePosition {
            collateral: data.collateral,
            debt: data.debt,
            ltv,
            level,
            health,
            origin: answers.origin,
        })
    }
}
