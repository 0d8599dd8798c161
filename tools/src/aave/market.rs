//! Any account on an Aave V3 pool.

use alloy_primitives::uint;
use schemars::JsonSchema;
use serde::Serialize;
use tool_runtime::ToolError;

use crate::chain::{
    Account, Address, Chain, Origin, Reads, U256, WAD, decimal, mul_div, percent, sol,
};

// Fixed LTV bands would not do: one account is liquidated at 65%, and one in e-mode at 95%.
const WARNING_HEALTH: U256 = uint!(1_150_000_000_000_000_000_U256);
const CRITICAL_HEALTH: U256 = uint!(1_050_000_000_000_000_000_U256);

sol! {
    /// Aave V3's pool, addresses provider and oracle.
    interface IAave {
        function ADDRESSES_PROVIDER() external view returns (address);
        function getPriceOracle() external view returns (address);
        function BASE_CURRENCY_UNIT() external view returns (uint256);
        function getAssetPrice(address asset) external view returns (uint256);
        function getUserAccountData(address user) external view returns (
            uint256 collateral,
            uint256 debt,
            uint256 availableBorrows,
            uint256 liquidationThreshold,
            uint256 maxLtv,
            uint256 healthFactor
        );
    }
}

/// How close a position is to liquidation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[expect(
    missing_docs,
    reason = "comments on the variants would lengthen every schema"
)]
pub enum Level {
    Safe,
    Warning,
    Critical,
}

impl Level {
    pub(super) fn of_health(factor: Option<U256>) -> Self {
        match factor {
            Some(factor) if factor < CRITICAL_HEALTH => Self::Critical,
            Some(factor) if factor < WARNING_HEALTH => Self::Warning,
            _ => Self::Safe,
        }
    }
}

pub(super) fn health_factor(data: &IAave::getUserAccountDataReturn) -> Option<U256> {
    Some(data.healthFactor).filter(|_| !data.debt.is_zero())
}

/// An Aave V3 pool and its oracle.
#[derive(Clone, Copy, Debug)]
pub struct Market {
    pool: Address,
    oracle: Address,
    /// Of the currency that the market values everything in.
    pub decimals: u8,
}

/// One account on a market, at one block.
pub struct Position {
    /// In base units of the market's currency.
    pub collateral: U256,
    /// In the same units.
    pub debt: U256,
    /// In fixed point, where [`WAD`] is 1. None without debt.
    pub health_factor: Option<U256>,
    /// The band of that health factor.
    pub level: Level,
    /// The figures to show.
    pub health: Health,
    /// Where it was read.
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

impl Market {
    /// Learns the oracle and the currency of `pool`.
    pub async fn discover(chain: &Chain, pool: Address) -> Result<Self, ToolError> {
        let provider = chain.call(pool, IAave::ADDRESSES_PROVIDERCall {}).await?;
        let oracle = chain.call(provider, IAave::getPriceOracleCall {}).await?;
        let unit = chain.call(oracle, IAave::BASE_CURRENCY_UNITCall {}).await?;
        let decimals = (0..=36).find(|decimals| U256::from(10).pow(U256::from(*decimals)) == unit);
        let decimals = decimals.ok_or_else(|| {
            ToolError::failed(format!(
                "the pool's base currency unit, {unit}, is no power of ten"
            ))
        })?;
        Ok(Self {
            pool,
            oracle,
            decimals,
        })
    }

    /// The oracle's price of one whole `asset`, in base units of the market's currency.
    pub async fn price(self, chain: &Chain, asset: Address) -> Result<U256, ToolError> {
        chain
            .call(self.oracle, IAave::getAssetPriceCall { asset })
            .await
    }

    /// An account's collateral, debt and health.
    pub async fn position(self, chain: &Chain, account: Account) -> Result<Position, ToolError> {
        let mut reads = Reads::new();
        let data = reads.add(self.pool, IAave::getUserAccountDataCall { user: account.0 });
        let answers = chain.read(&reads).await?;
        let data = answers.get(data)?;

        let factor = health_factor(&data);
        let distance = factor
            .map(|factor| mul_div(factor.saturating_sub(WAD), WAD, factor.max(WAD)))
            .transpose()?;
        let health = Health {
            account,
            health_factor: factor.map(|factor| decimal(factor, 18)),
            liquidation_threshold: format!("{}%", decimal(data.liquidationThreshold, 2)),
            distance_to_liquidation: distance.map(|distance| percent(distance, 2)),
        };
        Ok(Position {
            collateral: data.collateral,
            debt: data.debt,
            health_factor: factor,
            level: Level::of_health(factor),
            health,
            origin: answers.origin,
        })
    }
}
