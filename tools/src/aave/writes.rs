//! Supplying, withdrawing and repaying, each judged by the account's health factor.

use std::sync::PoisonError;

use schemars::JsonSchema;
use serde::Serialize;
use tool_runtime::{ToolContext, ToolError, tool};

use super::Aave;
use super::market::{IAave, Level, health_factor};
use crate::chain::{
    Account, Address, Amount, Effects, Figures, Submission, Token, TransactionHash, U256, WAD,
    Write, Writer, decimal, nothing_sent, sol,
};

const VARIABLE_RATE: U256 = U256::from_limbs([2, 0, 0, 0]);

sol! {
    // The start of what every V3 pool says of a reserve.
    function getReserveData(address asset) returns (uint256[8] rates, address aToken, address stableDebt, address variableDebt);
    function supply(address asset, uint256 amount, address onBehalfOf, uint16 referralCode);
    function withdraw(address asset, uint256 amount, address to);
    function repay(address asset, uint256 amount, uint256 rateMode, address onBehalfOf);
}

#[derive(Clone)]
pub(super) struct Reserve {
    asset: Token,
    deposits: Token,
    debts: Token,
}

#[derive(Serialize, JsonSchema)]
struct Moved {
    /// How much of the asset moved.
    amount: String,
}

type Outcome = Result<Submission<Figures<Moved>>, ToolError>;

/// Supplies a token from the signing account to Aave V3, where it earns interest and can back a loan.
#[tool(
    title = "Supply to Aave",
    destructive,
    confirm = false,
    audit,
    open_world,
    timeout = "10m",
    rename_all = "camelCase",
    tags("aave"),
    similes("add collateral", "lend")
)]
async fn aave_supply(
    /// The token's 0x address.
    asset: Account,
    /// How much to supply, in whole tokens as a decimal, such as "250.5". Not wei.
    amount: Amount,
    /// Only to supply the same amount again within an hour, on purpose: the `tx` of the last such call. Never set it on a retry.
    repeat_of: Option<TransactionHash>,
    #[inject] aave: &Aave,
    ctx: &ToolContext,
) -> Outcome {
    let (writer, reserve, amount) = aave.begin(ctx, asset, amount).await?;
    let (asset, deposits) = (&reserve.asset, &reserve.deposits);
    let call = supplyCall {
        asset: asset.address,
        amount,
        onBehalfOf: writer.account(),
        referralCode: 0,
    };
    let write = Write::new("supply", aave.pool, call)
        .pays(asset, amount)
        .repeat_of(repeat_of)
        // What is minted includes the interest since the last supply, so it is no measure of the terms.
        .outcome(|effects| match effects.received(deposits) {
            minted if !minted.is_zero() && with_rounding(minted) >= amount => Ok(amount),
            _ => Err("the pool did not credit the deposit in full".to_owned()),
        });
    aave.send(writer, write, "Supply", asset, amount).await
}

/// Withdraws a token that the signing account has supplied to Aave V3. Refused if that would leave its health factor critical.
#[tool(
    title = "Withdraw from Aave",
    destructive,
    confirm = false,
    audit,
    open_world,
    timeout = "10m",
    rename_all = "camelCase",
    tags("aave"),
    similes("remove collateral")
)]
async fn aave_withdraw(
    /// The token's 0x address.
    asset: Account,
    /// How much to withdraw, in whole tokens as a decimal, such as "250.5". Not wei.
    amount: Amount,
    /// Only to withdraw the same amount again within an hour, on purpose: the `tx` of the last such call. Never set it on a retry.
    repeat_of: Option<TransactionHash>,
    #[inject] aave: &Aave,
    ctx: &ToolContext,
) -> Outcome {
    let (writer, reserve, amount) = aave.begin(ctx, asset, amount).await?;
    let (asset, deposits) = (&reserve.asset, &reserve.deposits);
    let call = withdrawCall {
        asset: asset.address,
        amount,
        to: writer.account(),
    };
    let write = Write::new("withdraw", aave.pool, call)
        .redeems(deposits, with_rounding(amount))
        .receives(asset, amount)
        .repeat_of(repeat_of)
        .outcome(|effects| Ok(effects.received(asset)));
    aave.send(writer, write, "Withdraw", asset, amount).await
}

/// Repays the signing account's variable-rate debt on Aave V3, which raises its health factor. Takes no more than is owed.
#[tool(
    title = "Repay an Aave loan",
    destructive,
    confirm = false,
    audit,
    open_world,
    timeout = "10m",
    rename_all = "camelCase",
    tags("aave", "risk"),
    similes("pay back a loan", "avoid liquidation")
)]
async fn aave_repay(
    /// The 0x address of the token that was borrowed.
    asset: Account,
    /// The most to repay, in whole tokens as a decimal, such as "0.5". Not wei.
    amount: Amount,
    /// Only to repay the same amount again within an hour, on purpose: the `tx` of the last such call. Never set it on a retry.
    repeat_of: Option<TransactionHash>,
    #[inject] aave: &Aave,
    ctx: &ToolContext,
) -> Outcome {
    let (writer, reserve, amount) = aave.begin(ctx, asset, amount).await?;
    let (asset, debts) = (&reserve.asset, &reserve.debts);
    let call = repayCall {
        asset: asset.address,
        amount,
        rateMode: VARIABLE_RATE,
        onBehalfOf: writer.account(),
    };
    let repaid = |effects: &Effects| Some(effects.spent(asset)).filter(|units| !units.is_zero());
    let write = Write::new("repay", aave.pool, call)
        .pays(asset, amount)
        .redeems(debts, with_rounding(amount))
        .repeat_of(repeat_of)
        .urgent()
        .outcome(|effects| repaid(effects).ok_or_else(|| "nothing was repaid".to_owned()));
    aave.send(writer, write, "Repay at most", asset, amount)
        .await
}

/// Aave keeps balances divided by an interest index, so they move by a few base units more or less.
fn with_rounding(units: U256) -> U256 {
    units.saturating_add(U256::from(10))
}

impl Aave {
    /// What every write starts from: its writer, the asset's reserve, and the amount in base units.
    async fn begin<'a>(
        &'a self,
        ctx: &'a ToolContext,
        asset: Account,
        amount: Amount,
    ) -> Result<(Writer<'a>, Reserve, U256), ToolError> {
        let writer = self.chain.writer(ctx)?;
        let reserve = self.reserve(writer, asset).await?;
        let units = reserve.asset.units(amount, "/amount")?;
        Ok((writer, reserve, units))
    }

    async fn reserve(
        &self,
        writer: Writer<'_>,
        Account(asset): Account,
    ) -> Result<Reserve, ToolError> {
        let known = || self.reserves.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(reserve) = known().get(&asset) {
            return Ok(reserve.clone());
        }
        let data = writer.call(self.pool, getReserveDataCall { asset }).await?;
        if data.aToken == Address::ZERO {
            let why = format!("the pool {} does not list this token", self.pool);
            return Err(nothing_sent(ToolError::invalid_argument("/asset", why)));
        }
        let token = writer.token(asset).await?;
        let receipt = |address, kind| Token {
            address,
            decimals: token.decimals,
            symbol: format!("{} {kind}", token.symbol),
        };
        let reserve = Reserve {
            deposits: receipt(data.aToken, "on deposit"),
            debts: receipt(data.variableDebt, "of debt"),
            asset: token,
        };
        known().insert(asset, reserve.clone());
        Ok(reserve)
    }

    /// Shows the health factor before and after, and refuses to lower it into the critical band.
    async fn send<'a>(
        &'a self,
        writer: Writer<'_>,
        mut write: Write<'a, U256>,
        verb: &'a str,
        asset: &'a Token,
        amount: U256,
    ) -> Outcome {
        let user = writer.account();
        let data = write
            .probes()
            .add(self.pool, IAave::getUserAccountDataCall { user });
        let write = write
            .explain(|revert, _| explain(revert))
            .terms(move |run| {
                let (from, to) = (run.before.get(data)?, run.after.get(data)?);
                let (from, to) = (health_factor(&from), health_factor(&to));
                let change = format!("the health factor from {} to {}", shown(from), shown(to));
                if Level::of_health(to) == Level::Critical
                    && from.is_none_or(|from| to < Some(from))
                {
                    return Err(ToolError::failed(format!(
                        "this would take {change}, which is critical"
                    )));
                }
                let (amount, token, pool) = (asset.exactly(amount), asset.address, self.pool);
                Ok(format!(
                    "{verb} {amount} (token {token}) on Aave pool {pool}. It takes {change}."
                ))
            });
        let submission = writer.send(write).await?;
        Ok(submission.map(|units| {
            Figures::new(|show| Moved {
                amount: show(asset, units),
            })
        }))
    }
}

/// Rounded down, so it is never better than the truth.
fn shown(health: Option<U256>) -> String {
    let hundredths = |factor| decimal(factor / (WAD / U256::from(100)), 2);
    health.map_or_else(|| "infinite (no debt)".to_owned(), hundredths)
}

/// Pools before V3.4 revert with a number, and later ones with an error of their own.
fn explain(revert: &str) -> Option<&'static str> {
    let code = revert.rsplit(' ').next()?.trim_matches('"');
    Some(match code {
        "27" => "the reserve is not active",
        "28" => "the reserve is frozen",
        "29" => "the reserve is paused",
        "32" | "0x47bc4b2c" => "the account has not supplied that much",
        "35" | "0x6679996d" => "it would take the health factor below 1, which is critical",
        "39" | "0xf0788fb2" => "the account has no variable-rate debt in this token",
        "51" => "it would pass the reserve's supply cap",
        _ => return None,
    })
}
