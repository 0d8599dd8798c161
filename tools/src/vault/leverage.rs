//! Reading and steering the strategy that borrows.

use schemars::JsonSchema;
use serde::Serialize;
use tool_runtime::{ToolContext, ToolError, tool};

use super::Vault;
use super::contracts::{ILeverage, IStrategy};
use super::guard::Purpose;
use super::position::{Level, PositionReads};
use crate::chain::{Account, Answers, Origin, Reads, Submission, Token, U256, Write, decimal};

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct LeverageState {
    strategy: Account,
    /// In base units.
    raw: Figures,
    /// In whole tokens.
    human: Figures,
    /// Priced debt over collateral, where 1 is 100%. Null for debt without collateral.
    ltv: Option<f64>,
    level: Level,
    paused: bool,
    max_depth: u8,
    /// In basis points.
    borrow_factor: u64,
    chain: Origin,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Figures {
    /// The principal that the vault put in.
    deposited: String,
    collateral: String,
    #[serde(rename = "borrowedWETH")]
    borrowed_weth: String,
    /// The debt, priced in the vault's asset.
    debt_value: String,
    /// What the strategy is worth after its debt.
    net_exposure: String,
    /// The oracle's price of one WETH in the vault's asset.
    price: String,
}

/// Reads the leverage strategy's collateral, debt, net worth, loan-to-value, parameters and whether it is paused.
#[tool(
    title = "Read the leverage strategy",
    open_world,
    read_only,
    retries = 2,
    tags("vault", "risk")
)]
async fn get_leverage_strategy_state(#[inject] vault: &Vault) -> Result<LeverageState, ToolError> {
    let layout = vault.leverage().await?;
    let mut reads = Reads::new();
    let position = PositionReads::add(&mut reads, &layout);
    let deposited = reads.add(layout.address, IStrategy::depositedCall {});
    let worth = reads.add(layout.address, IStrategy::strategyBalanceCall {});
    let max_depth = reads.add(layout.address, ILeverage::maxDepthCall {});
    let borrow_factor = reads.add(layout.address, ILeverage::borrowFactorCall {});
    let answers = vault.read_leverage(&reads).await?;

    let (position, deposited, worth) = (
        position.get(&answers)?,
        answers.get(deposited)?,
        answers.get(worth)?,
    );
    let figures = |show: fn(&Token, U256) -> String, price| Figures {
        deposited: show(&layout.asset, deposited),
        collateral: show(&layout.asset, position.collateral),
        borrowed_weth: show(&layout.weth, position.debt),
        debt_value: show(&layout.asset, position.debt_value),
        net_exposure: show(&layout.asset, worth),
        price,
    };
    Ok(LeverageState {
        strategy: Account(layout.address),
        raw: figures(|_, units| units.to_string(), position.price.to_string()),
        human: figures(Token::human, decimal(position.price, 18)),
        ltv: position.ltv.number(),
        level: position.ltv.level(),
        paused: position.paused,
        max_depth: answers.get(max_depth)?,
        borrow_factor: answers.get(borrow_factor)?.saturating_to(),
        chain: answers.origin,
    })
}

fn explain_router_only(revert: &str, _: &Answers) -> Option<&'static str> {
    let meaning = "this strategy takes that order only from its router, which has no function to pass it on, so no account can give it";
    revert.contains("not router").then_some(meaning)
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Retuned {
    new_params: Params,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Params {
    max_depth: u8,
    /// As a percentage.
    borrow_factor: String,
}

/// Sets how hard the leverage strategy borrows when it next invests.
#[tool(
    title = "Set the leverage",
    destructive,
    confirm = false,
    audit,
    open_world,
    timeout = "10m",
    rename_all = "camelCase",
    tags("vault", "risk"),
    example(input = {"maxDepth": 3, "borrowFactor": 6000})
)]
async fn update_leverage_params(
    /// Borrow-and-supply loops.
    #[arg(min = 1, max = 6)]
    max_depth: u8,
    /// The share of new collateral borrowed in each loop, in basis points: 6000 is 60%.
    #[arg(max = 8000)]
    borrow_factor: u16,
    #[inject] vault: &Vault,
    ctx: &ToolContext,
) -> Result<Submission<Retuned>, ToolError> {
    let manager = vault.manager(ctx).await?;
    let (strategy, factor) = (manager.leverage().await?.address, U256::from(borrow_factor));
    let call = ILeverage::setLeverageParamsCall {
        maxDepth: max_depth,
        borrowFactor: factor,
    };
    let mut write = Write::new("set leverage", strategy, call);
    let old_depth = write.probes().add(strategy, ILeverage::maxDepthCall {});
    let old_factor = write.probes().add(strategy, ILeverage::borrowFactorCall {});
    let write = write
        .check(|before| {
            match (before.get(old_depth)?, before.get(old_factor)?) == (max_depth, factor) {
                true => Err(ToolError::failed("those are the parameters already")),
                false => Ok(()),
            }
        })
        .explain(explain_router_only)
        .outcome(|effects| {
            let updated = effects
                .events::<ILeverage::LeverageParamsUpdated>(strategy)
                .last();
            let updated = updated.ok_or("the strategy left its parameters as they were")?;
            Ok(Params {
                max_depth: updated.maxDepth,
                borrow_factor: format!("{}%", decimal(updated.borrowFactor, 2)),
            })
        })
        .terms(|run| {
            let (depth, factor) = (run.outcome.max_depth, &run.outcome.borrow_factor);
            Ok(format!(
                "Set strategy {strategy} to a depth of {depth}, borrowing {factor} in each loop."
            ))
        });
    let submission = manager.send(write, Purpose::Routine).await?;
    Ok(submission.map(|new_params| Retuned { new_params }))
}

#[derive(Serialize, JsonSchema)]
struct Paused {
    paused: bool,
}

/// Pauses or resumes the leverage strategy. While paused it neither invests nor deleverages.
#[tool(
    title = "Pause or resume leverage",
    destructive,
    confirm = false,
    audit,
    open_world,
    timeout = "10m",
    tags("vault", "risk"),
    similes("toggle leverage strategy pause", "unpause")
)]
async fn set_leverage_strategy_paused(
    /// True to pause, false to resume.
    paused: bool,
    #[inject] vault: &Vault,
    ctx: &ToolContext,
) -> Result<Submission<Paused>, ToolError> {
    let manager = vault.manager(ctx).await?;
    let strategy = manager.leverage().await?.address;
    // The contract can only toggle, which a retry would undo, so the tool takes the state that is wanted.
    let (action, verb, state) = match paused {
        true => ("pause", "Pause", "paused"),
        false => ("resume", "Resume", "running"),
    };
    let mut write = Write::new(action, strategy, ILeverage::togglePauseCall {});
    let was_paused = write.probes().add(strategy, ILeverage::pausedCall {});
    let write = write
        .check(|before| match before.get(was_paused)? == paused {
            true => Err(ToolError::failed(format!(
                "the strategy is {state} already"
            ))),
            false => Ok(()),
        })
        .explain(explain_router_only)
        .outcome(
            |effects| match effects.events::<ILeverage::PauseToggled>(strategy).last() {
                Some(toggled) if toggled.paused == paused => Ok(Paused { paused }),
                _ => Err(format!("the strategy did not end up {state}")),
            },
        )
        .terms(|_| Ok(format!("{verb} strategy {strategy}.")));
    manager.send(write, Purpose::Routine).await
}
