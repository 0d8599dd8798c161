//! Moving funds between the vault and its strategies.

use schemars::JsonSchema;
use serde::Serialize;
use tool_runtime::{ToolContext, ToolError, tool};

use super::Vault;
use super::contracts::IRouter;
use super::guard::Purpose;
use super::position::PositionReads;
use crate::chain::{Address, Effects, Figures, Submission, U256, Write, quote};

/// The router catches a strategy's failure, logs it and carries on as if all were well.
pub(super) fn strategy_failure(effects: &Effects, router: Address) -> Option<String> {
    effects
        .events::<IRouter::StrategyWithdrawFailed>(router)
        .next()
        .map(|failure| {
            format!(
                "the strategy {} failed: {}",
                failure.strategy,
                quote(&failure.reason)
            )
        })
}

#[derive(Serialize, JsonSchema)]
struct Flows {
    /// Sent from the vault to strategies.
    invested: String,
    /// Returned from strategies to the vault.
    returned: String,
}

/// Moves the vault's funds so that each strategy holds its target share.
#[tool(
    title = "Rebalance the vault",
    destructive,
    confirm = false,
    audit,
    open_world,
    timeout = "10m",
    tags("vault")
)]
async fn rebalance_vault(
    #[inject] vault: &Vault,
    ctx: &ToolContext,
) -> Result<Submission<Figures<Flows>>, ToolError> {
    let manager = vault.manager(ctx).await?;
    let ((layout, router), leverage) = (manager.router().await?, manager.leverage().await?);
    let (asset, vault) = (&layout.asset, layout.address);
    let mut write = Write::new("rebalance", router, IRouter::rebalanceCall {});
    let position = PositionReads::add(write.probes(), &leverage);
    let write = write
        .explain(|_, before| {
            let meaning = "the leverage strategy is paused, so it takes no funds";
            position.is_paused(before).ok()?.then_some(meaning)
        })
        .outcome(|effects| {
            strategy_failure(effects, router).map_or(Ok(()), Err)?;
            let (strategy, weth) = (leverage.address, &leverage.weth);
            let borrowed = effects.moved(weth, |from, to| (from, to) == (leverage.pool, strategy));
            let stranded = borrowed.saturating_sub(effects.moved(weth, |from, _| from == strategy));
            if !stranded.is_zero() {
                let stranded = weth.exactly(stranded);
                return Err(format!(
                    "the leverage strategy borrowed {stranded} that it could not swap"
                ));
            }
            let returned = effects.moved(asset, |_, to| to == vault);
            match [returned, effects.moved(asset, |from, _| from == vault)] {
                [U256::ZERO, U256::ZERO] => {
                    Err("no funds moved, as the strategies are at their targets".to_owned())
                }
                flows => Ok(flows),
            }
        })
        .terms(|run| {
            let moves: Vec<_> = (["call back", "invest"].iter().zip(run.outcome))
                .filter(|(_, units)| !units.is_zero())
                .map(|(verb, units)| format!("{verb} {}", asset.about(*units, 2)))
                .collect();
            Ok(format!("Rebalance vault {vault}: {}.", moves.join(" and ")))
        });
    let submission = manager.send(write, Purpose::Routine).await?;
    Ok(submission.map(|[returned, invested]| {
        Figures::new(|show| Flows {
            invested: show(asset, invested),
            returned: show(asset, returned),
        })
    }))
}

#[derive(Serialize, JsonSchema)]
struct Harvest {
    #[serde(flatten)]
    figures: Figures<Profit>,
    /// Present when a strategy failed while another was harvested.
    #[serde(skip_serializing_if = "Option::is_none")]
    warning: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Profit {
    /// Before the performance fee.
    profit: String,
}

/// Collects every strategy's profit into the vault.
#[tool(
    title = "Harvest the strategies",
    destructive,
    confirm = false,
    audit,
    open_world,
    timeout = "10m",
    tags("vault")
)]
async fn harvest_strategy(
    #[inject] vault: &Vault,
    ctx: &ToolContext,
) -> Result<Submission<Harvest>, ToolError> {
    let manager = vault.manager(ctx).await?;
    let (layout, router) = manager.router().await?;
    let write = Write::new("harvest", router, IRouter::harvestAllCall {})
        .outcome(|effects| {
            let harvests = effects.events::<IRouter::Harvested>(router);
            let profit = harvests.fold(U256::ZERO, |sum, event| sum.saturating_add(event.profit));
            match (profit.is_zero(), strategy_failure(effects, router)) {
                (true, failure) => {
                    Err(failure.unwrap_or_else(|| "there was no profit to harvest".to_owned()))
                }
                (false, failure) => Ok((profit, failure)),
            }
        })
        .terms(|run| {
            let (profit, vault) = (layout.asset.about(run.outcome.0, 2), layout.address);
            let mut terms =
                format!("Harvest {profit} into vault {vault}, before the performance fee.");
            terms.extend(
                run.outcome
                    .1
                    .iter()
                    .map(|failure| format!(" In the simulation, {failure}.")),
            );
            Ok(terms)
        });
    let submission = manager.send(write, Purpose::Routine).await?;
    Ok(submission.map(|(profit, warning)| Harvest {
        figures: Figures::new(|show| Profit {
            profit: show(&layout.asset, profit),
        }),
        warning,
    }))
}
