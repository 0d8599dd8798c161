//! How close a position is to liquidation.

use alloy_primitives::U256;
use schemars::JsonSchema;
use serde::Serialize;
use tool_runtime::{ToolError, tool};

use super::Vault;
use super::position::{Level, Ltv, PositionReads};
use crate::aave::Health;
use crate::chain::{Account, Origin, Reads, decimal};

#[derive(Serialize, JsonSchema)]
struct Risk {
    /// Priced debt over collateral, where 1 is 100%. Null for debt without collateral.
    ltv: Option<f64>,
    /// The LTV as a percentage.
    readable: String,
    level: Level,
    safe: bool,
    warning: bool,
    critical: bool,
    /// In base units.
    raw: Exposure,
    /// In the vault's asset, or for an Aave account in the market's currency (usually US dollars).
    human: Exposure,
    #[serde(skip_serializing_if = "Option::is_none")]
    aave: Option<Health>,
    chain: Origin,
}

#[derive(Serialize, JsonSchema)]
struct Exposure {
    collateral: String,
    /// Priced in the same unit as the collateral.
    debt: String,
}

impl Risk {
    fn new(
        ltv: Ltv,
        level: Level,
        collateral: U256,
        debt: U256,
        decimals: u8,
        chain: Origin,
    ) -> Self {
        Self {
            ltv: ltv.number(),
            readable: ltv.percent(4),
            level,
            safe: level == Level::Safe,
            warning: level == Level::Warning,
            critical: level == Level::Critical,
            raw: Exposure {
                collateral: collateral.to_string(),
                debt: debt.to_string(),
            },
            human: Exposure {
                collateral: decimal(collateral, decimals),
                debt: decimal(debt, decimals),
            },
            aave: None,
            chain,
        }
    }
}

/// Checks the leverage strategy's liquidation risk: safe below 70% loan-to-value, warning from 70%,
/// critical from 80%. Given an account, checks that account on Aave V3 instead, by its health factor.
#[tool(
    title = "Check liquidation risk",
    open_world,
    read_only,
    retries = 2,
    tags("vault", "risk"),
    similes("health factor", "LTV")
)]
async fn check_liquidation_risk(
    /// The 0x address of an account on Aave V3. Leave it out to check the vault's own strategy.
    account: Option<Account>,
    /// The Aave V3 pool that the account uses, if not the configured one.
    pool: Option<Account>,
    #[inject] vault: &Vault,
) -> Result<Risk, ToolError> {
    if let Some(account) = account {
        let market = vault.aave(pool.map(|pool| pool.0)).await?;
        let found = market.position(&vault.chain, account).await?;
        let risk = Risk::new(
            Ltv::of(found.debt, found.collateral)?,
            found.level,
            found.collateral,
            found.debt,
            market.decimals,
            found.origin,
        );
        return Ok(Risk {
            aave: Some(found.health),
            ..risk
        });
    }
    if pool.is_some() {
        return Err(ToolError::invalid_argument(
            "/account",
            "give the account to check on that pool",
        ));
    }
    let layout = vault.leverage().await?;
    let mut reads = Reads::new();
    let position = PositionReads::add(&mut reads, &layout);
    let answers = vault.read_leverage(&reads).await?;
    let found = position.get(&answers)?;
    Ok(Risk::new(
        found.ltv,
        found.ltv.level(),
        found.collateral,
        found.debt_value,
        layout.asset.decimals,
        answers.origin,
    ))
}
