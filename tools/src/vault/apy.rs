//! Yield, measured on the share price so that deposits and withdrawals do not count.

use alloy_primitives::U256;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tool_runtime::{ToolContext, ToolError, tool};

use super::Vault;
use crate::chain::{Origin, Reads, WAD, decimal, mul_div, ratio_as_number};

const YEAR_SECONDS: f64 = 365.0 * 86_400.0;
/// Annualising less than this would mostly magnify rounding and noise.
const MIN_WINDOW_SECONDS: u64 = 3600;

/// So many assets for so many shares, at a block's time.
#[derive(Serialize, Deserialize)]
struct Snapshot {
    managed: U256,
    supply: U256,
    timestamp: u64,
}

impl Snapshot {
    /// The share price's change since `earlier`, where 0.01 is 1%.
    fn growth_since(&self, earlier: &Self) -> Result<f64, ToolError> {
        let managed_ratio = mul_div(self.managed, WAD * WAD, earlier.managed)?;
        let price_ratio = mul_div(managed_ratio, earlier.supply, self.supply)? / WAD;
        let change = ratio_as_number(price_ratio.abs_diff(WAD));
        Ok(if price_ratio < WAD { -change } else { change })
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Baseline {
    Set,
    Found,
    None,
}

#[derive(Serialize, JsonSchema)]
struct Yield {
    /// Compounded over a year, where 0.05 is 5%. Null when `message` says that it is not known.
    apy: Option<f64>,
    /// The APY as a percentage.
    readable: String,
    message: String,
    /// Whether this call set the baseline, or found an earlier one.
    baseline: Baseline,
    /// The share price's change since the baseline, where 0.01 is 1%.
    growth: Option<f64>,
    /// Seconds of block time since the baseline.
    dt: u64,
    /// The managed assets, in base units.
    tvl: String,
    human: Valuation,
    chain: Origin,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Valuation {
    tvl: String,
    /// Assets for one share. Null when there are no shares.
    share_price: Option<String>,
}

/// Measures the vault's APY from the change in its share price. The first call sets a baseline;
/// calls an hour or more later give the yield since then.
#[tool(
    title = "Measure the vault's yield",
    open_world,
    read_only,
    retries = 2,
    rename_all = "camelCase",
    tags("vault"),
    similes("vault yield", "annual return")
)]
async fn get_vault_apy(
    /// Starts measuring afresh from now.
    #[arg(default = false)]
    reset_baseline: bool,
    #[inject] vault: &Vault,
    ctx: &mut ToolContext,
) -> Result<Yield, ToolError> {
    let layout = vault.layout().await?;
    let mut reads = Reads::new();
    let totals = layout.totals(&mut reads);
    let answers = vault.chain.read(&reads).await?;
    let totals = totals.get(&answers)?;
    let now = Snapshot {
        managed: totals.rate.0,
        supply: totals.rate.1,
        timestamp: answers.timestamp(),
    };

    let is_empty = totals.supply.is_zero();
    let share_price = (!is_empty)
        .then(|| totals.worth(layout.shares.unit()))
        .transpose()?;
    let unknown = |baseline, message: &str| Yield {
        apy: None,
        readable: "unknown".to_owned(),
        message: message.to_owned(),
        baseline,
        growth: None,
        dt: 0,
        tvl: totals.managed.to_string(),
        human: Valuation {
            tvl: layout.asset.human(totals.managed),
            share_price: share_price.map(|price| decimal(price, layout.asset.decimals)),
        },
        chain: answers.origin,
    };

    let key = format!(
        "vault_apy:{}:{}",
        vault.chain.realm(answers.origin.id),
        layout.address
    );
    let earlier = ctx
        .state()
        .get::<Snapshot>(&key)
        .await?
        .filter(|_| !reset_baseline);
    if (totals.managed.is_zero() || now.managed.is_zero()) && !is_empty {
        let (baseline, since) = match earlier {
            Some(earlier) => (Baseline::Found, earlier.timestamp),
            None => (Baseline::None, now.timestamp),
        };
        if reset_baseline {
            ctx.state_mut().remove(&key)?;
        }
        return Ok(Yield {
            apy: Some(-1.0),
            readable: "-100.00%".to_owned(),
            growth: Some(-1.0),
            dt: now.timestamp.saturating_sub(since),
            ..unknown(
                baseline,
                "The vault has shares but no assets: it has lost 100%.",
            )
        });
    }
    let earlier = match earlier {
        Some(earlier) if !is_empty => earlier,
        _ if is_empty => {
            // The next deposit starts the share price again, so the old baseline means nothing.
            ctx.state_mut().remove(&key)?;
            return Ok(unknown(
                Baseline::None,
                "The vault is empty, so it has no share price to follow.",
            ));
        }
        _ => {
            ctx.state_mut().set(&key, &now)?;
            return Ok(unknown(
                Baseline::Set,
                "Baseline set. Call again in an hour or more.",
            ));
        }
    };

    let (growth, dt) = (
        now.growth_since(&earlier)?,
        now.timestamp.saturating_sub(earlier.timestamp),
    );
    let measured = |message: &str| Yield {
        growth: Some(growth),
        dt,
        ..unknown(Baseline::Found, message)
    };
    if dt < MIN_WINDOW_SECONDS {
        return Ok(measured(&format!(
            "The baseline is {dt} seconds old: too short to annualise. It takes {MIN_WINDOW_SECONDS}."
        )));
    }
    let apy = (growth.ln_1p() * YEAR_SECONDS / dt as f64).exp_m1();
    if !apy.is_finite() {
        return Ok(measured("The share price has jumped too far to annualise."));
    }
    let message = format!("Measured over {} hours of block time.", dt / 3600);
    Ok(Yield {
        apy: Some(apy),
        readable: format!("{:.2}%", apy * 100.0),
        ..measured(&message)
    })
}
