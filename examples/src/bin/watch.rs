//! Watches the leverage strategy unattended, and deleverages when its risk turns critical.
//!
//! `cargo run -p tool-runtime-examples --features vault --bin watch` uses the chain and key in the
//! environment. With `-- --sandbox` it runs on a throwaway chain while the price of WETH climbs.

use std::error::Error;
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use tool_runtime::{Registry, Store};
use tools::sandbox::Sandbox;
use tools::vault::Vault;

const INTERVAL: Duration = Duration::from_secs(30);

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

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    if std::env::args().any(|argument| argument == "--sandbox") {
        return simulate().await;
    }
    let vault = Vault::from_settings(|name| std::env::var(name).ok())?;
    // Nobody is there to ask, so the one write that it may make is approved in advance.
    let registry = tools::vault::tools(vault)
        .store(Store::in_data_directory()?)
        .approve("auto_deleverage")
        .build()?;
    // A watcher that could not act should say so now, not in the emergency.
    registry.get("auto_deleverage")?;
    loop {
        if let Err(error) = check(&registry).await {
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
