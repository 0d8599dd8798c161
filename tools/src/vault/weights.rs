//! Setting each strategy's target share.

use alloy_primitives::U256;
use schemars::JsonSchema;
use serde::Serialize;
use tool_runtime::{ToolContext, ToolError, tool};

use super::Vault;
use super::contracts::IRouter;
use super::guard::Purpose;
use super::layout::VaultLayout;
use super::service::Need;
use crate::chain::wire::{Call, Log, events};
use crate::chain::write::{Operation, Plan, nothing_sent};
use crate::chain::{Answers, Read, Reads, Transaction, decimal};

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Reweighted {
    #[serde(flatten)]
    transaction: Transaction,
    new_weights: Weights,
}

#[derive(Serialize, JsonSchema)]
struct Weights {
    leverage: u16,
    aave: u16,
}

/// Sets each strategy's target share of the funds, in basis points that sum to 10000. Funds move at the next rebalance.
#[tool(timeout = "10m", rename_all = "camelCase", tags("vault"), example(input = {"leverageStrategyBps": 8000, "aaveStrategyBps": 2000}))]
async fn update_strategy_target_weights(
    /// The leverage strategy's share: 8000 is 80%.
    #[arg(max = 10000)]
    leverage_strategy_bps: u16,
    /// The Aave lending strategy's share: 2000 is 20%.
    #[arg(max = 10000)]
    aave_strategy_bps: u16,
    #[inject] vault: &Vault,
    ctx: &ToolContext,
) -> Result<Reweighted, ToolError> {
    let sum = u32::from(leverage_strategy_bps) + u32::from(aave_strategy_bps);
    if sum != 10_000 {
        let why = format!("the two weights must sum to 10000 (100%), not {sum}");
        return Err(nothing_sent(ToolError::invalid_argument("", why)));
    }
    let manager = vault.manager(ctx).await?;
    let layout = manager.layout().await?;
    let address = |need| vault.address(need).map_err(nothing_sent);
    let strategies = [address(Need::Leverage)?, address(Need::AaveStrategy)?];
    let mut probes = Reads::new();
    let reweighting = Reweighting {
        layout,
        call: IRouter::setStrategiesCall {
            strategies: strategies.into(),
            bps: [leverage_strategy_bps, aave_strategy_bps]
                .map(U256::from)
                .into(),
        },
        portfolio: probes.add(layout.router, IRouter::getPortfolioStateCall {}),
    };
    let plan = Plan::new(
        "set weights",
        Call::new(layout.router, &reweighting.call),
        probes,
    );
    let ((), transaction) = manager
        .write(plan, &reweighting, Purpose::Reweighting)
        .await?;
    Ok(Reweighted {
        transaction,
        new_weights: Weights {
            leverage: leverage_strategy_bps,
            aave: aave_strategy_bps,
        },
    })
}

struct Reweighting<'a> {
    layout: &'a VaultLayout,
    call: IRouter::setStrategiesCall,
    portfolio: Read<IRouter::getPortfolioStateCall>,
}

impl Operation for Reweighting<'_> {
    type Outcome = ();

    fn check(&self, before: &Answers) -> Result<(), ToolError> {
        let current = before.get(self.portfolio)?;
        let mut funded = current
            .strategies
            .iter()
            .zip(&current.balances)
            .filter(|(_, balance)| !balance.is_zero());
        if let Some((strategy, balance)) =
            funded.find(|(strategy, _)| !self.call.strategies.contains(strategy))
        {
            let balance = self.layout.asset.exactly(*balance);
            return Err(ToolError::failed(format!(
                "the new list would drop the strategy {strategy}, and hide its {balance} from the vault"
            )));
        }
        if (&current.strategies, &current.targets) == (&self.call.strategies, &self.call.bps) {
            return Err(ToolError::failed("those are the weights already"));
        }
        Ok(())
    }

    fn outcome(&self, logs: &[Log]) -> Result<(), String> {
        let updated = events::<IRouter::StrategiesUpdated>(logs, self.layout.router).next();
        updated
            .map(drop)
            .ok_or_else(|| "the router left the weights as they were".to_owned())
    }

    fn terms(&self, (): &(), _: &Answers, after: &Answers) -> Result<String, ToolError> {
        // A listed strategy that cannot report its balance would break the vault for everyone.
        after.get(self.portfolio)?;
        let (leverage, aave) = (decimal(self.call.bps[0], 2), decimal(self.call.bps[1], 2));
        Ok(format!(
            "Set the targets of vault {} to {leverage}% leverage and {aave}% Aave.",
            self.layout.address
        ))
    }
}
