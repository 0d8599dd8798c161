//! What the vault, its strategies and its users hold.

use alloy_primitives::U256;
use schemars::JsonSchema;
use serde::Serialize;
use tool_runtime::{ToolError, tool};

use super::Vault;
use super::contracts::{IRouter, IVault};
use crate::chain::{Account, IERC20, Origin, Reads, decimal, mul_div};

const BPS: U256 = U256::from_limbs([10_000, 0, 0, 0]);

#[derive(Serialize, JsonSchema)]
struct VaultState {
    /// In base units.
    raw: Totals,
    /// In whole tokens.
    human: Totals,
    /// The asset's symbol.
    asset: String,
    chain: Origin,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Totals {
    /// Idle in the vault.
    total_assets: String,
    /// Shares in issue.
    total_supply: String,
    /// Idle and in strategies.
    total_managed: String,
}

/// Reads the vault's idle assets, the shares in issue, and all the assets that it manages.
#[tool(
    read_only,
    retries = 2,
    tags("vault"),
    similes("vault TVL", "total value locked")
)]
async fn get_vault_state(#[inject] vault: &Vault) -> Result<VaultState, ToolError> {
    let layout = vault.layout().await?;
    let mut reads = Reads::new();
    let idle = reads.add(layout.address, IVault::totalAssetsCall {});
    let supply = reads.add(layout.address, IERC20::totalSupplyCall {});
    let managed = reads.add(layout.address, IVault::totalManagedAssetsCall {});
    let answers = vault.chain.read(&reads).await?;
    let (idle, supply, managed) = (
        answers.get(idle)?,
        answers.get(supply)?,
        answers.get(managed)?,
    );
    Ok(VaultState {
        raw: Totals {
            total_assets: idle.to_string(),
            total_supply: supply.to_string(),
            total_managed: managed.to_string(),
        },
        human: Totals {
            total_assets: layout.asset.human(idle),
            total_supply: layout.shares.human(supply),
            total_managed: layout.asset.human(managed),
        },
        asset: layout.asset.symbol.clone(),
        chain: answers.origin,
    })
}

#[derive(Serialize, JsonSchema)]
struct StrategyStates {
    strategies: Vec<StrategyState>,
    /// The asset's symbol.
    asset: String,
    chain: Origin,
}

#[derive(Serialize, JsonSchema)]
struct StrategyState {
    strategy: Account,
    raw: RawAllocation,
    human: HumanAllocation,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct RawAllocation {
    balance: String,
    target_bps: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct HumanAllocation {
    balance: String,
    target_percent: String,
}

/// Lists the vault's strategies, each with its balance and its target share of the funds.
#[tool(read_only, retries = 2, tags("vault"), similes("portfolio allocation"))]
async fn get_strategy_states(#[inject] vault: &Vault) -> Result<StrategyStates, ToolError> {
    let layout = vault.layout().await?;
    let mut reads = Reads::new();
    let portfolio = reads.add(layout.router, IRouter::getPortfolioStateCall {});
    let answers = vault.chain.read(&reads).await?;
    let portfolio = answers.get(portfolio)?;
    let strategies = portfolio
        .strategies
        .iter()
        .zip(portfolio.balances)
        .zip(portfolio.targets)
        .map(|((strategy, balance), target)| StrategyState {
            strategy: Account(*strategy),
            raw: RawAllocation {
                balance: balance.to_string(),
                target_bps: target.to_string(),
            },
            human: HumanAllocation {
                balance: layout.asset.human(balance),
                target_percent: format!("{}%", decimal(target, 2)),
            },
        });
    Ok(StrategyStates {
        strategies: strategies.collect(),
        asset: layout.asset.symbol.clone(),
        chain: answers.origin,
    })
}

#[derive(Serialize, JsonSchema)]
struct UserBalances {
    user: Account,
    /// In base units.
    raw: Holdings,
    /// In whole tokens.
    human: Holdings,
    /// The asset's symbol.
    asset: String,
    /// Present when all the shares cannot be withdrawn at once right now.
    #[serde(skip_serializing_if = "Option::is_none")]
    warning: Option<String>,
    chain: Origin,
}

#[derive(Serialize, JsonSchema)]
struct Holdings {
    shares: String,
    /// What the shares pay, after the withdrawal fee.
    withdrawable: String,
    /// The asset in the user's own wallet.
    wallet: String,
}

/// Reads a user's vault shares, what they would pay after the withdrawal fee, and the user's wallet balance.
#[tool(read_only, retries = 2, tags("vault"))]
async fn get_user_balances(
    /// The user's 0x address. Defaults to the account that signs.
    user: Option<Account>,
    #[inject] vault: &Vault,
) -> Result<UserBalances, ToolError> {
    let owner = user.map(|user| user.0).or(vault.signer());
    let owner = owner.ok_or_else(|| {
        ToolError::invalid_argument("/user", "give an address, since no account signs here")
    })?;
    let layout = vault.layout().await?;

    // The first round trip finds the block anyway, so it also learns how many shares to try withdrawing.
    let mut first = Reads::new();
    let recent_shares = first.add(layout.address, IERC20::balanceOfCall { owner });
    let first = vault.chain.read_latest(&first).await?;
    let recent_shares = first.get(recent_shares)?;

    let mut reads = Reads::new();
    let shares = reads.add(layout.address, IERC20::balanceOfCall { owner });
    let wallet = reads.add(layout.asset.address, IERC20::balanceOfCall { owner });
    let supply = reads.add(layout.address, IERC20::totalSupplyCall {});
    let managed = reads.add(layout.address, IVault::totalManagedAssetsCall {});
    let fee = reads.add(layout.address, IVault::withdrawFeeBpsCall {});
    let trial = reads.add_from(
        Some(owner),
        layout.address,
        IVault::withdrawCall {
            shares: recent_shares,
        },
    );
    let answers = vault.chain.read_at(&first, &reads).await?;

    let (shares, wallet) = (answers.get(shares)?, answers.get(wallet)?);
    let gross = if shares.is_zero() {
        U256::ZERO
    } else {
        mul_div(shares, answers.get(managed)?, answers.get(supply)?)?
    };
    // Vaults from before the fee lack the function.
    let fee_bps = if answers.revert_reason(fee).is_some() {
        U256::ZERO
    } else {
        answers.get(fee)?
    };
    let withdrawable = gross.saturating_sub(mul_div(gross, fee_bps, BPS)?);
    let obstacle = answers
        .revert_reason(trial)
        .filter(|_| shares == recent_shares && !shares.is_zero());
    Ok(UserBalances {
        user: Account(owner),
        raw: Holdings {
            shares: shares.to_string(),
            withdrawable: withdrawable.to_string(),
            wallet: wallet.to_string(),
        },
        human: Holdings {
            shares: layout.shares.human(shares),
            withdrawable: layout.asset.human(withdrawable),
            wallet: layout.asset.human(wallet),
        },
        asset: layout.asset.symbol.clone(),
        warning: obstacle.map(|reason| {
            format!("Withdrawing all the shares now would revert: {reason}. Fewer may work.")
        }),
        chain: answers.origin,
    })
}
