//! Moving funds between the vault and its strategies.

use alloy_primitives::{Address, U256};
use schemars::JsonSchema;
use serde::Serialize;
use tool_runtime::{ToolContext, ToolError, tool};

use super::Vault;
use super::contracts::IRouter;
use super::guard::Purpose;
use super::layout::VaultLayout;
use super::position::PositionReads;
use crate::chain::wire::{Call, Log, events};
use crate::chain::write::{Operation, Plan};
use crate::chain::{Answers, Reads, Transaction, quote};

/// The router catches a strategy's failure, logs it and carries on as if all were well.
pub(super) fn strategy_failure(logs: &[Log], router: Address) -> Option<String> {
    events::<IRouter::StrategyWithdrawFailed>(logs, router)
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
struct Rebalanced {
    #[serde(flatten)]
    transaction: Transaction,
    /// In base units.
    raw: Flows<String>,
    /// In whole tokens.
    human: Flows<String>,
}

#[derive(Serialize, JsonSchema)]
struct Flows<T> {
    /// Sent from the vault to strategies.
    invested: T,
    /// Returned from strategies to the vault.
    returned: T,
}

impl Flows<U256> {
    fn show(&self, show: impl Fn(U256) -> String) -> Flows<String> {
        Flows {
            invested: show(self.invested),
            returned: show(self.returned),
        }
    }
}

/// Moves the vault's funds so that each strategy holds its target share.
#[tool(timeout = "10m", tags("vault"))]
async fn rebalance_vault(
    #[inject] vault: &Vault,
    ctx: &ToolContext,
) -> Result<Rebalanced, ToolError> {
    let manager = vault.manager(ctx).await?;
    let (layout, leverage) = (manager.layout().await?, manager.leverage().await?);
    let mut probes = Reads::new();
    let rebalance = Rebalance {
        layout,
        position: PositionReads::add(&mut probes, &leverage),
    };
    let plan = Plan::new(
        "rebalance",
        Call::new(layout.router, &IRouter::rebalanceCall {}),
        probes,
    );
    let (flows, transaction) = manager.write(plan, &rebalance, Purpose::Routine).await?;
    Ok(Rebalanced {
        transaction,
        raw: flows.show(|units| units.to_string()),
        human: flows.show(|units| layout.asset.human(units)),
    })
}

struct Rebalance<'a> {
    layout: &'a VaultLayout,
    position: PositionReads<'a>,
}

impl Operation for Rebalance<'_> {
    type Outcome = Flows<U256>;

    fn interpret(&self, _: &str, before: &Answers) -> Option<&'static str> {
        self.position
            .is_paused(before)
            .ok()?
            .then_some("the leverage strategy is paused, so it takes no funds")
    }

    fn outcome(&self, logs: &[Log]) -> Result<Self::Outcome, String> {
        if let Some(failure) = strategy_failure(logs, self.layout.router) {
            return Err(failure);
        }
        let (strategy, weth) = (self.position.layout.address, &self.position.layout.weth);
        let borrowed = weth.moved(logs, |from, to| {
            from == self.position.layout.pool && to == strategy
        });
        let stranded = borrowed.saturating_sub(weth.moved(logs, |from, _| from == strategy));
        if !stranded.is_zero() {
            return Err(format!(
                "the leverage strategy borrowed {} that it could not swap",
                weth.exactly(stranded)
            ));
        }
        let (asset, vault) = (&self.layout.asset, self.layout.address);
        let flows = Flows {
            invested: asset.moved(logs, |from, _| from == vault),
            returned: asset.moved(logs, |_, to| to == vault),
        };
        if flows.invested.is_zero() && flows.returned.is_zero() {
            return Err("no funds moved, as the strategies are at their targets".to_owned());
        }
        Ok(flows)
    }

    fn terms(&self, flows: &Self::Outcome, _: &Answers, _: &Answers) -> Result<String, ToolError> {
        let moves = [("call back", flows.returned), ("invest", flows.invested)]
            .into_iter()
            .filter(|(_, units)| !units.is_zero());
        let moves: Vec<_> = moves
            .map(|(verb, units)| format!("{verb} {}", self.layout.asset.about(units, 2)))
            .collect();
        Ok(format!(
            "Rebalance vault {}: {}.",
            self.layout.address,
            moves.join(" and ")
        ))
    }
}

#[derive(Serialize, JsonSchema)]
struct Harvested {
    #[serde(flatten)]
    transaction: Transaction,
    /// In base units.
    raw: Profit,
    /// In whole tokens.
    human: Profit,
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
#[tool(timeout = "10m", tags("vault"))]
async fn harvest_strategy(
    #[inject] vault: &Vault,
    ctx: &ToolContext,
) -> Result<Harvested, ToolError> {
    let manager = vault.manager(ctx).await?;
    let layout = manager.layout().await?;
    let plan = Plan::new(
        "harvest",
        Call::new(layout.router, &IRouter::harvestAllCall {}),
        Reads::new(),
    );
    let ((profit, warning), transaction) = manager
        .write(plan, &Harvest(layout), Purpose::Routine)
        .await?;
    Ok(Harvested {
        transaction,
        raw: Profit {
            profit: profit.to_string(),
        },
        human: Profit {
            profit: layout.asset.human(profit),
        },
        warning,
    })
}

struct Harvest<'a>(&'a VaultLayout);

impl Operation for Harvest<'_> {
    type Outcome = (U256, Option<String>);

    fn outcome(&self, logs: &[Log]) -> Result<Self::Outcome, String> {
        let profit = events::<IRouter::Harvested>(logs, self.0.router)
            .fold(U256::ZERO, |sum, event| sum.saturating_add(event.profit));
        let failure = strategy_failure(logs, self.0.router);
        if profit.is_zero() {
            return Err(failure.unwrap_or_else(|| "there was no profit to harvest".to_owned()));
        }
        Ok((profit, failure))
    }

    fn terms(
        &self,
        (profit, failure): &Self::Outcome,
        _: &Answers,
        _: &Answers,
    ) -> Result<String, ToolError> {
        let caveat = failure
            .as_ref()
            .map(|failure| format!(" In the simulation, {failure}."))
            .unwrap_or_default();
        let (profit, vault) = (self.0.asset.about(*profit, 2), self.0.address);
        Ok(format!(
            "Harvest {profit} into vault {vault}, before the performance fee.{caveat}"
        ))
    }
}
