//! Repaying the leverage strategy's debt.

use schemars::JsonSchema;
use serde::Serialize;
use tool_runtime::{ToolContext, ToolError, tool};

use super::Vault;
use super::contracts::IRouter;
use super::guard::Purpose;
use super::layout::LeverageLayout;
use super::portfolio::strategy_failure;
use super::position::PositionReads;
use crate::chain::{Effects, Figures, Submission, U256, Write};

#[derive(Serialize, JsonSchema)]
struct Repayment {
    #[serde(rename = "repaidWETH")]
    repaid_weth: String,
}

/// Sells the leverage strategy's collateral to repay its debt and lower its liquidation risk.
/// Sent only if a simulation shows both the debt and the loan-to-value falling.
#[tool(
    title = "Deleverage",
    destructive,
    confirm = false,
    audit,
    open_world,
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
) -> Result<Submission<Figures<Repayment>>, ToolError> {
    let manager = vault.manager(ctx).await?;
    let ((_, router), layout) = (manager.router().await?, manager.leverage().await?);
    let strategy = layout.address;
    let call = IRouter::triggerDeleverageCall {
        strategy,
        maxLoops: U256::from(max_loops),
    };
    let mut write = Write::new("deleverage", router, call).urgent();
    let position = PositionReads::add(write.probes(), &layout);
    let write = write
        .check(|before| match position.get(before)? {
            found if found.debt.is_zero() => Err(ToolError::failed("the strategy has no debt to repay")),
            found if found.paused => Err(ToolError::failed(
                "the strategy is paused, and cannot deleverage until it is resumed",
            )),
            _ => Ok(()),
        })
        .outcome(|effects| strategy_failure(effects, router).map_or_else(|| repaid(effects, &layout), Err))
        .terms(|run| {
            let (before, after) = (position.get(run.before)?, position.get(run.after)?);
            if after.debt >= before.debt || after.ltv >= before.ltv {
                let (from, to) = (before.ltv.rounded_up(), after.ltv.rounded_up());
                return Err(ToolError::failed(format!(
                    "deleveraging would not make the strategy safer: it takes its LTV from {from} to {to}"
                )));
            }
            let repaid = layout.weth.about(*run.outcome, 3);
            Ok(format!("Repay {repaid} of the debt of strategy {strategy}."))
        });
    let submission = manager.send(write, Purpose::Deleverage).await?;
    Ok(submission.map(|repaid| {
        Figures::new(|show| Repayment {
            repaid_weth: show(&layout.weth, repaid),
        })
    }))
}

fn repaid(effects: &Effects, layout: &LeverageLayout) -> Result<U256, String> {
    let (strategy, pool) = (layout.address, layout.pool);
    let repaid = effects.moved(&layout.weth, |from, to| (from, to) == (strategy, pool));
    let removed = effects.moved(&layout.asset, |from, to| (from, to) == (pool, strategy));
    match (repaid.is_zero(), removed.is_zero()) {
        (false, _) => Ok(repaid),
        (true, true) => Err("the strategy repaid no debt".to_owned()),
        (true, false) => Err(format!(
            "the strategy repaid no debt, and raised its LTV by removing {} of collateral",
            layout.asset.about(removed, 4)
        )),
    }
}
