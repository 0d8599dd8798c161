//! Reading and steering the strategy that borrows.

use alloy_primitives::{Address, U256};
use schemars::JsonSchema;
use serde::Serialize;
use tool_runtime::{ToolContext, ToolError, tool};

use super::Vault;
use super::contracts::{ILeverage, IStrategy};
use super::guard::Purpose;
use super::position::{Level, PositionReads};
use crate::chain::wire::{Call, Log, events};
use crate::chain::write::{Operation, Plan};
use crate::chain::{Account, Answers, Origin, Read, Reads, Token, Transaction, decimal};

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
#[tool(read_only, retries = 2, tags("vault", "risk"))]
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

fn explain_router_only(revert: &str) -> Option<&'static str> {
    let meaning = "this strategy takes that order only from its router, which has no function to pass it on, so no account can give it";
    revert.contains("not router").then_some(meaning)
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Retuned {
    #[serde(flatten)]
    transaction: Transaction,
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
#[tool(timeout = "10m", rename_all = "camelCase", tags("vault", "risk"), example(input = {"maxDepth": 3, "borrowFactor": 6000}))]
async fn update_leverage_params(
    /// Borrow-and-supply loops.
    #[arg(min = 1, max = 6)]
    max_depth: u8,
    /// The share of new collateral borrowed in each loop, in basis points: 6000 is 60%.
    #[arg(max = 8000)]
    borrow_factor: u16,
    #[inject] vault: &Vault,
    ctx: &ToolContext,
) -> Result<Retuned, ToolError> {
    let manager = vault.manager(ctx).await?;
    let strategy = manager.leverage().await?.address;
    let mut probes = Reads::new();
    let retuning = Retuning {
        strategy,
        call: ILeverage::setLeverageParamsCall {
            maxDepth: max_depth,
            borrowFactor: U256::from(borrow_factor),
        },
        max_depth: probes.add(strategy, ILeverage::maxDepthCall {}),
        borrow_factor: probes.add(strategy, ILeverage::borrowFactorCall {}),
    };
    let plan = Plan::new("set leverage", Call::new(strategy, &retuning.call), probes);
    let (new_params, transaction) = manager.write(plan, &retuning, Purpose::Routine).await?;
    Ok(Retuned {
        transaction,
        new_params,
    })
}

struct Retuning {
    strategy: Address,
    call: ILeverage::setLeverageParamsCall,
    max_depth: Read<ILeverage::maxDepthCall>,
    borrow_factor: Read<ILeverage::borrowFactorCall>,
}

impl Operation for Retuning {
    type Outcome = Params;

    fn check(&self, before: &Answers) -> Result<(), ToolError> {
        if (before.get(self.max_depth)?, before.get(self.borrow_factor)?)
            == (self.call.maxDepth, self.call.borrowFactor)
        {
            return Err(ToolError::failed("those are the parameters already"));
        }
        Ok(())
    }

    fn interpret(&self, revert: &str, _: &Answers) -> Option<&'static str> {
        explain_router_only(revert)
    }

    fn outcome(&self, logs: &[Log]) -> Result<Params, String> {
        let updated = events::<ILeverage::LeverageParamsUpdated>(logs, self.strategy).last();
        let updated = updated.ok_or("the strategy left its parameters as they were")?;
        Ok(Params {
            max_depth: updated.maxDepth,
            borrow_factor: format!("{}%", decimal(updated.borrowFactor, 2)),
        })
    }

    fn terms(&self, params: &Params, _: &Answers, _: &Answers) -> Result<String, ToolError> {
        let (
            strategy,
            Params {
                max_depth,
                borrow_factor,
            },
        ) = (self.strategy, params);
        Ok(format!(
            "Set strategy {strategy} to a depth of {max_depth}, borrowing {borrow_factor} in each loop."
        ))
    }
}

#[derive(Serialize, JsonSchema)]
struct Paused {
    #[serde(flatten)]
    transaction: Transaction,
    paused: bool,
}

/// Pauses or resumes the leverage strategy. While paused it neither invests nor deleverages.
#[tool(
    timeout = "10m",
    tags("vault", "risk"),
    similes("toggle leverage strategy pause", "unpause")
)]
async fn set_leverage_strategy_paused(
    /// True to pause, false to resume.
    paused: bool,
    #[inject] vault: &Vault,
    ctx: &ToolContext,
) -> Result<Paused, ToolError> {
    let manager = vault.manager(ctx).await?;
    let strategy = manager.leverage().await?.address;
    let mut probes = Reads::new();
    let pausing = Pausing {
        strategy,
        wanted: paused,
        paused: probes.add(strategy, ILeverage::pausedCall {}),
    };
    let plan = Plan::new(
        if paused { "pause" } else { "resume" },
        Call::new(strategy, &ILeverage::togglePauseCall {}),
        probes,
    );
    let ((), transaction) = manager.write(plan, &pausing, Purpose::Routine).await?;
    Ok(Paused {
        transaction,
        paused,
    })
}

/// The contract can only toggle, which a retry would undo, so the tool takes the state that is wanted.
struct Pausing {
    strategy: Address,
    wanted: bool,
    paused: Read<ILeverage::pausedCall>,
}

impl Pausing {
    fn state(&self) -> &'static str {
        if self.wanted { "paused" } else { "running" }
    }
}

impl Operation for Pausing {
    type Outcome = ();

    fn check(&self, before: &Answers) -> Result<(), ToolError> {
        if before.get(self.paused)? == self.wanted {
            return Err(ToolError::failed(format!(
                "the strategy is {} already",
                self.state()
            )));
        }
        Ok(())
    }

    fn interpret(&self, revert: &str, _: &Answers) -> Option<&'static str> {
        explain_router_only(revert)
    }

    fn outcome(&self, logs: &[Log]) -> Result<(), String> {
        match events::<ILeverage::PauseToggled>(logs, self.strategy).last() {
            Some(toggled) if toggled.paused == self.wanted => Ok(()),
            _ => Err(format!("the strategy did not end up {}", self.state())),
        }
    }

    fn terms(&self, (): &(), _: &Answers, _: &Answers) -> Result<String, ToolError> {
        Ok(format!(
            "{} strategy {}.",
            if self.wanted { "Pause" } else { "Resume" },
            self.strategy
        ))
    }
}
