//! What the vault, its strategies and its users hold.

use schemars::JsonSchema;
use serde::Serialize;
use tool_runtime::{ToolError, tool};

use super::Vault;
use super::contracts::{IERC4626, IRouter, IVault};
use super::layout::{TotalReads, VaultLayout};
use crate::chain::{
    Account, Address, Answers, Figures, IERC20, Origin, Read, Reads, U256, decimal, mul_div,
};

const BPS: U256 = U256::from_limbs([10_000, 0, 0, 0]);

#[derive(Serialize, JsonSchema)]
struct VaultState {
    #[serde(flatten)]
    figures: Figures<Totals>,
    /// The asset's symbol.
    asset: String,
    chain: Origin,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Totals {
    /// Idle in the vault. For an ERC-4626 vault, all its assets.
    total_assets: String,
    /// Shares in issue.
    total_supply: String,
    /// Idle and in strategies.
    total_managed: String,
}

/// Reads the vault's idle assets, the shares in issue, and all the assets that it manages.
#[tool(
    title = "Read the vault",
    open_world,
    read_only,
    retries = 2,
    tags("vault"),
    similes("vault TVL", "total value locked")
)]
async fn get_vault_state(#[inject] vault: &Vault) -> Result<VaultState, ToolError> {
    let layout = vault.layout().await?;
    let mut reads = Reads::new();
    let idle = reads.add(layout.address, IVault::totalAssetsCall {});
    let totals = layout.totals(&mut reads);
    let answers = vault.chain.read(&reads).await?;
    let (idle, totals) = (answers.get(idle)?, totals.get(&answers)?);
    Ok(VaultState {
        figures: Figures::new(|show| Totals {
            total_assets: show(&layout.asset, idle),
            total_supply: show(&layout.shares, totals.supply),
            total_managed: show(&layout.asset, totals.managed),
        }),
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
#[tool(
    title = "List the strategies",
    open_world,
    read_only,
    retries = 2,
    tags("vault"),
    similes("portfolio allocation")
)]
async fn get_strategy_states(#[inject] vault: &Vault) -> Result<StrategyStates, ToolError> {
    let layout = vault.layout().await?;
    let mut reads = Reads::new();
    let portfolio = reads.add(layout.router()?, IRouter::getPortfolioStateCall {});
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
    #[serde(flatten)]
    figures: Figures<Holdings>,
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
#[tool(
    title = "Read a depositor's balances",
    open_world,
    read_only,
    retries = 2,
    tags("vault")
)]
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
    let exit = Exit::add(&mut reads, layout, owner, recent_shares);
    let answers = vault.chain.read_at(&first, &reads).await?;

    let (shares, wallet) = (answers.get(shares)?, answers.get(wallet)?);
    let (withdrawable, warning) = match shares.is_zero() {
        true => (U256::ZERO, None),
        false => exit.get(&answers, layout, shares, recent_shares)?,
    };
    Ok(UserBalances {
        user: Account(owner),
        figures: Figures::new(|show| Holdings {
            shares: show(&layout.shares, shares),
            withdrawable: show(&layout.asset, withdrawable),
            wallet: show(&layout.asset, wallet),
        }),
        asset: layout.asset.symbol.clone(),
        warning,
        chain: answers.origin,
    })
}

/// What withdrawing a user's shares would pay, and whether it can be done.
enum Exit {
    Routed {
        totals: TotalReads,
        fee: Read<IVault::withdrawFeeBpsCall>,
        trial: Read<IVault::withdrawCall>,
    },
    Standard {
        preview: Read<IERC4626::previewRedeemCall>,
        limit: Read<IERC4626::maxRedeemCall>,
    },
}

impl Exit {
    fn add(reads: &mut Reads, layout: &VaultLayout, owner: Address, shares: U256) -> Self {
        match layout.router {
            Some(_) => Self::Routed {
                totals: layout.totals(reads),
                fee: reads.add(layout.address, IVault::withdrawFeeBpsCall {}),
                trial: reads.add_from(Some(owner), layout.address, IVault::withdrawCall { shares }),
            },
            None => Self::Standard {
                preview: reads.add(layout.address, IERC4626::previewRedeemCall { shares }),
                limit: reads.add(layout.address, IERC4626::maxRedeemCall { owner }),
            },
        }
    }

    /// The payout for `shares`, and any warning. `tried` differs from them if a block came between the reads.
    fn get(
        self,
        answers: &Answers,
        layout: &VaultLayout,
        shares: U256,
        tried: U256,
    ) -> Result<(U256, Option<String>), ToolError> {
        match self {
            Self::Routed { totals, fee, trial } => {
                let gross = totals.get(answers)?.worth(shares)?;
                // Vaults from before the fee lack the function.
                let fee_bps = match answers.revert_reason(fee) {
                    Some(_) => U256::ZERO,
                    None => answers.get(fee)?,
                };
                let warning = answers
                    .revert_reason(trial)
                    .filter(|_| shares == tried)
                    .map(|reason| {
                        format!(
                            "Withdrawing all the shares now would revert: {reason}. Fewer may work."
                        )
                    });
                Ok((gross.saturating_sub(mul_div(gross, fee_bps, BPS)?), warning))
            }
            Self::Standard { .. } if shares != tried => Err(ToolError::failed(
                "the user's shares changed while they were being read",
            )
            .transient()),
            Self::Standard { preview, limit } => {
                let limit = answers.get(limit)?;
                let warning = (limit < shares).then(|| {
                    format!(
                        "The vault lets at most {} be withdrawn now.",
                        layout.shares.exactly(limit)
                    )
                });
                Ok((answers.get(preview)?, warning))
            }
        }
    }
}
