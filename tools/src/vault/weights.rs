//! Setting each strategy's target share.

use schemars::JsonSchema;
use serde::Serialize;
use tool_runtime::{ToolContext, ToolError, tool};

use super::Vault;
use super::contracts::IRouter;
use super::guard::Purpose;
use super::service::Need;
use crate::chain::{Submission, U256, Write, decimal, nothing_sent};

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Reweighted {
    new_weights: Weights,
}

#[derive(Serialize, JsonSchema)]
struct Weights {
    leverage: u16,
    aave: u16,
}

/// Sets each strategy's target share of the funds, in basis points that sum to 10000. Funds move at the next rebalance.
#[tool(
    title = "Set the target weights",
    destructive,
    confirm = false,
    audit,
    open_world,
    timeout = "10m",
    rename_all = "camelCase",
    tags("vault"),
    example(input = {"leverageStrategyBps": 8000, "aaveStrategyBps": 2000})
)]
async fn update_strategy_target_weights(
    /// The leverage strategy's share: 8000 is 80%.
    #[arg(max = 10000)]
    leverage_strategy_bps: u16,
    /// The Aave lending strategy's share: 2000 is 20%.
    #[arg(max = 10000)]
    aave_strategy_bps: u16,
    #[inject] vault: &Vault,
    ctx: &ToolContext,
) -> Result<Submission<Reweighted>, ToolError> {
    let sum = u32::from(leverage_strategy_bps) + u32::from(aave_strategy_bps);
    if sum != 10_000 {
        let why = format!("the two weights must sum to 10000 (100%), not {sum}");
        return Err(nothing_sent(ToolError::invalid_argument("", why)));
    }
    let manager = vault.manager(ctx).await?;
    let (layout, router) = manager.router().await?;
    let address = |need| vault.address(need).map_err(nothing_sent);
    let strategies = [address(Need::Leverage)?, address(Need::AaveStrategy)?];
    let (leverage, aave) = (leverage_strategy_bps, aave_strategy_bps);
    let bps = [leverage, aave].map(U256::from);
    let call = IRouter::setStrategiesCall {
        strategies: strategies.into(),
        bps: bps.into(),
    };
    let mut write = Write::new("set weights", router, call);
    let portfolio = write
        .probes()
        .add(router, IRouter::getPortfolioStateCall {});
    let write = write
        .check(|before| {
            let current = before.get(portfolio)?;
            let mut listed = current.strategies.iter().zip(&current.balances);
            if let Some((strategy, balance)) = listed.find(|(at, balance)| !balance.is_zero() && !strategies.contains(at)) {
                let balance = layout.asset.exactly(*balance);
                return Err(ToolError::failed(format!(
                    "the new list would drop the strategy {strategy}, and hide its {balance} from the vault"
                )));
            }
            match current.strategies == strategies && current.targets == bps {
                true => Err(ToolError::failed("those are the weights already")),
                false => Ok(()),
            }
        })
        .outcome(|effects| {
            let updated = effects.events::<IRouter::StrategiesUpdated>(router).next();
            updated.ok_or("the router left the weights as they were")?;
            Ok(Reweighted { new_weights: Weights { leverage, aave } })
        })
        .terms(|run| {
            // A listed strategy that cannot report its balance would break the vault for everyone.
            run.after.get(portfolio)?;
            let ([leverage, aave], vault) = (bps.map(|bps| decimal(bps, 2)), layout.address);
            Ok(format!("Set the targets of vault {vault} to {leverage}% leverage and {aave}% Aave."))
        });
    manager.send(write, Purpose::Reweighting).await
}
