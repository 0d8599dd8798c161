//! Repaying the leverage strategy's debt.

use alloy_primitives::{Address, U256};
use schemars::JsonSchema;
use serde::Serialize;
use tool_runtime::{ToolContext, ToolError, tool};

use super::Vault;
use super::contracts::IRouter;
use super::guard::Purpose;
use super::portfolio::strategy_failure;
use super::position::PositionReads;
use crate::chain::wire::{Call, Log};
use crate::chain::write::{Operation, Plan};
use crate::chain::{Answers, Reads, Transaction};

#[derive(Serialize, JsonSchema)]
struct Deleveraged {
    #[serde(flatten)]
    transaction: Transaction,
    /// In base units.
    raw: Repayment,
    /// In whole tokens.
    human: Repayment,
}

#[derive(Serialize, JsonSchema)]
struct Repayment {
    #[serde(rename = "repaidWETH")]
    repaid_weth: String,
}

/// Sells the leverage strategy's collateral to repay its debt and lower its liquidation risk.
/// Sent only if a simulation shows both the debt and the loan-to-value falling.
#[tool(
    timeout = "10m",
    rename_all = "camelCase",
    tags("vault", "risk"),
    similes("repay debt", "unwind leverage")
)]
async fn auto_deleverage(
    /// The most sell-and-repay rounds to make.
    #[arg(min = 1, max = 30, default = 10)]
    max_loops: u8,
    #[inject] vault: &Vault,
    ctx: &ToolContext,
) -> Result<Deleveraged, ToolError> {
    let manager = vault.manager(ctx).await?;
    let (layout, leverage) = (manager.layout().await?, manager.leverage().await?);
    let mut probes = Reads::new();
    let deleverage = Deleverage {
        router: layout.router,
        position: PositionReads::add(&mut probes, &leverage),
    };
    let call = IRouter::triggerDeleverageCall {
        strategy: leverage.address,
        maxLoops: U256::from(max_loops),
    };
    let plan = Plan::new("deleverage", Call::new(layout.router, &call), probes);
    let (repaid, transaction) = manager
        .write(plan, &deleverage, Purpose::Deleverage)
        .await?;
    Ok(Deleveraged {
        transaction,
        raw: Repayment {
            repaid_weth: repaid.to_string(),
        },
        human: Repayment {
            repaid_weth: leverage.weth.human(repaid),
        },
    })
}

struct Deleverage<'a> {
    router: Address,
    position: PositionReads<'a>,
}

impl Operation for Deleverage<'_> {
    type Outcome = U256;

    fn check(&self, before: &Answers) -> Result<(), ToolError> {
        let position = self.position.get(before)?;
        if position.debt.is_zero() {
            Err(ToolError::failed("the strategy has no debt to repay"))
        } else if position.paused {
            Err(ToolError::failed(
                "the strategy is paused, and cannot deleverage until it is resumed",
            ))
        } else {
            Ok(())
        }
    }

    fn outcome(&self, logs: &[Log]) -> Result<U256, String> {
        if let Some(failure) = strategy_failure(logs, self.router) {
            return Err(failure);
        }
        let layout = self.position.layout;
        let repaid = layout
            .weth
            .moved(logs, |from, to| (from, to) == (layout.address, layout.pool));
        if !repaid.is_zero() {
            return Ok(repaid);
        }
        let removed = layout
            .asset
            .moved(logs, |from, to| (from, to) == (layout.pool, layout.address));
        Err(match removed.is_zero() {
            true => "the strategy repaid no debt".to_owned(),
            false => format!(
                "the strategy repaid no debt, and raised its LTV by removing {} of collateral",
                layout.asset.about(removed, 4)
            ),
        })
    }

    fn terms(
        &self,
        &repaid: &U256,
        before: &Answers,
        after: &Answers,
    ) -> Result<String, ToolError> {
        let (before, after, layout) = (
            self.position.get(before)?,
            self.position.get(after)?,
            self.position.layout,
        );
        if after.debt >= before.debt || after.ltv >= before.ltv {
            return Err(ToolError::failed(format!(
                "deleveraging would not make the strategy safer: it takes its LTV from {} to {}",
                before.ltv.rounded_up(),
                after.ltv.rounded_up()
            )));
        }
        Ok(format!(
            "Repay {} of the debt of strategy {}.",
            layout.weth.about(repaid, 3),
            layout.address
        ))
    }
}
