//! Watches a loan unattended. It deleverages the vault's strategy when its risk turns critical or,
//! with `MIN_HEALTH` and `DEBT_ASSET`, repays enough to keep the signer's Aave account above that health factor.
//!
//! `cargo run -p tool-runtime-examples --features vault --bin watch` uses the chain and key in the
//! environment. With `-- --sandbox` it runs on a throwaway chain while the price of WETH climbs.
//! With `-- --once` it makes one round, for a scheduler.

use std::error::Error;
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use tool_runtime::{Call, Registry, Store};
use tools::aave::Market;
use tools::chain::{Account, Address, Amount, Chain, Settings, U256, decimal, mul_div};
use tools::sandbox::Sandbox;
use tools::vault::Vault;

const INTERVAL: Duration = Duration::from_secs(30);
/// Repaying starts this many percent above the chosen health factor, and restores twice the margin.
const MARGIN_PERCENT: u64 = 15;

#[derive(Deserialize)]
struct Risk {
    level: String,
    readable: String,
    critical: bool,
}

#[derive(Deserialize)]
struct Repayment {
    tx: String,
}

/// One round of the watch. A deleverage that was cut off is followed up by the next, never doubled.
async fn check(registry: &Registry) -> Result<(), Box<dyn Error>> {
    let risk: Risk = registry
        .call("check_liquidation_risk", "{}")
        .await?
        .parse()?;
    println!("{}: LTV {}", risk.level, risk.readable);
    if risk.critical {
        let repayment: Repayment = registry.call("auto_deleverage", "{}").await?.parse()?;
        println!("deleveraged in {}", repayment.tx);
    }
    Ok(())
}

/// The signer's loan on Aave.
struct Loan {
    chain: Chain,
    market: Market,
    asset: Address,
    min_health: U256,
}

/// One round for an Aave account. The market is read afresh, so a repayment that landed is not made again.
async fn check_loan(registry: &Registry, loan: &Loan) -> Result<(), Box<dyn Error>> {
    let Loan { chain, market, .. } = loan;
    let account = Account(chain.account().ok_or("set PRIVATE_KEY")?);
    let position = market.position(chain, account).await?;
    let Some(health) = position.health_factor else {
        println!("no debt");
        return Ok(());
    };
    println!("health factor {}", decimal(health, 18));
    let above_minimum =
        |percent: u64| mul_div(loan.min_health, U256::from(100 + percent), U256::from(100));
    if health >= above_minimum(MARGIN_PERCENT)? {
        return Ok(());
    }
    // The health factor is inversely proportional to the debt.
    let excess =
        position.debt - mul_div(position.debt, health, above_minimum(2 * MARGIN_PERCENT)?)?;
    let token = chain.token(loan.asset).await?;
    let wanted = mul_div(excess, token.unit(), market.price(chain, loan.asset).await?)?;
    let (held, _) = chain.balance(&token, account.0).await?;
    if held.is_zero() {
        return Err(format!("the account has no {} to repay with", token.symbol).into());
    }
    let amount = token.human(wanted.min(held));
    // A later fall may call for the same amount again, which a new key allows.
    let call = Call::new("aave_repay", json!({"asset": loan.asset, "amount": amount}))
        .idempotency_key(format!("repay at block {}", position.origin.block));
    let repayment: Repayment = registry.run(call).await?.parse()?;
    println!("repaid {amount} {} in {}", token.symbol, repayment.tx);
    Ok(())
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let has_flag = |flag| std::env::args().any(|argument| argument == flag);
    if has_flag("--sandbox") {
        return simulate().await;
    }
    let settings = Settings(|name: &str| std::env::var(name).ok());
    let (tools, write, loan) = match settings.parsed::<Amount>("MIN_HEALTH")? {
        Some(min_health) => {
            let chain = Chain::from_settings(settings.0)?.ok_or("set RPC_URL")?;
            let pool = settings
                .address("AAVE_POOL_ADDRESS")?
                .ok_or("set AAVE_POOL_ADDRESS")?;
            let loan = Loan {
                asset: settings.address("DEBT_ASSET")?.ok_or("set DEBT_ASSET")?,
                min_health: min_health.in_base_units(18)?,
                market: Market::discover(&chain, pool).await?,
                chain: chain.clone(),
            };
            (
                tools::aave::tools(Some(chain), Some(pool)),
                "aave_repay",
                Some(loan),
            )
        }
        None => (
            tools::vault::tools(Vault::from_settings(settings.0)?),
            "auto_deleverage",
            None,
        ),
    };
    // Nobody is there to ask, so the one write that it may make is approved in advance.
    let registry = tools
        .store(Store::in_data_directory()?)
        .approve(write)
        .build()?;
    // A watcher that could not act should say so now, not in the emergency.
    registry.get(write)?;
    if !Chain::from_settings(settings.0)?.is_some_and(|chain| chain.can_sign()) {
        return Err("set PRIVATE_KEY or KEYSTORE: nobody is there to sign".into());
    }
    loop {
        let round = match &loan {
            Some(loan) => check_loan(&registry, loan).await,
            None => check(&registry).await,
        };
        if has_flag("--once") {
            return round;
        } else if let Err(error) = round {
            eprintln!("error: {error}");
        }
        tokio::time::sleep(INTERVAL).await;
    }
}

async fn simulate() -> Result<(), Box<dyn Error>> {
    let sandbox = Sandbox::new();
    let market = tools::vault::tools(sandbox.vault()).merge(sandbox.controls());
    let market = market
        .approve("vault_deposit")
        .approve("rebalance_vault")
        .build()?;
    market
        .call("vault_deposit", json!({"amount": "1000"}))
        .await?;
    market.call("rebalance_vault", "{}").await?;

    let watcher = tools::vault::tools(sandbox.vault())
        .approve("auto_deleverage")
        .build()?;
    for price in ["100", "120", "140", "155", "170"] {
        market
            .call("sandbox_set_price", json!({"price": price}))
            .await?;
        print!("1 WETH = {price} LINK, ");
        check(&watcher).await?;
    }
    Ok(())
}
