//! Market prices of tokens, in exact decimals. Provide a [`CoinGecko`] to the registry.

mod coingecko;
mod pair;

use std::time::{SystemTime, UNIX_EPOCH};

use bigdecimal::{RoundingMode, Signed};
use schemars::JsonSchema;
use serde::Serialize;
use tool_runtime::{ToolError, tool};

pub use crate::net::SettingError;
use coingecko::Quote;
pub use coingecko::{CoinGecko, Plan};
pub use pair::{HumanPair, RawPair};

use crate::decimal::Decimal;

/// CoinGecko refreshes a traded coin about once a minute.
const STALE_AFTER_SECONDS: u64 = 15 * 60;

/// Prices in US dollars.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Prices {
    /// One for each id, in the order asked.
    pub prices: Vec<Price>,
    /// LINK and WETH scaled by 10^18, when both were asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub raw: Option<RawPair>,
    /// LINK and WETH rounded for reading, when both were asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub human: Option<HumanPair>,
    /// Where the prices came from.
    pub source: &'static str,
}

/// One token's price.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Price {
    /// CoinGecko's id.
    pub id: String,
    /// The price, with every digit that CoinGecko gave.
    pub usd: String,
    /// The change over 24 hours, such as `-1.25%`. Null when CoinGecko does not know.
    pub change24h: Option<String>,
    /// Seconds since CoinGecko updated it. Null when it does not say.
    pub age_seconds: Option<u64>,
    /// True when it is over 15 minutes old, undated, or marked stale by CoinGecko. Do not act on it.
    pub stale: bool,
    #[serde(skip)]
    value: Decimal,
}

/// Gets tokens' market prices in US dollars from CoinGecko, with their age. By default LINK and WETH, and how many LINK one WETH is worth.
#[tool(
    title = "Get token prices",
    read_only,
    open_world,
    tags("prices", "vault")
)]
pub async fn get_token_prices(
    /// CoinGecko's ids, such as `bitcoin` or `usd-coin`; not ticker symbols.
    #[arg(min_len = 1, max_len = 100, default = ["chainlink", "weth"])]
    ids: Vec<String>,
    #[inject] coingecko: &CoinGecko,
) -> Result<Prices, ToolError> {
    let ids: Vec<String> = ids.iter().map(|id| id.trim().to_lowercase()).collect();
    if let Some(index) = ids
        .iter()
        .position(|id| id.is_empty() || id.len() > 200 || id.contains(','))
    {
        return Err(ToolError::invalid_argument(
            format!("/ids/{index}"),
            "expected one id, such as `bitcoin`",
        ));
    }
    let quotes = coingecko.quotes(&ids).await?;

    let mut prices = Vec::new();
    let mut missing = Vec::new();
    for id in ids {
        match quotes.get(&id).and_then(|quote| Price::new(&id, quote)) {
            Some(price) => prices.push(price),
            None => missing.push(id),
        }
    }
    if !missing.is_empty() {
        return Err(ToolError::failed(format!(
            "CoinGecko has no price for {}. It takes ids such as `chainlink`, not symbols such as `LINK`",
            missing.join(", ")
        )));
    }

    let find = |id| prices.iter().find(|price| price.id == id);
    let (raw, human) = find("chainlink")
        .zip(find("weth"))
        .map(|(link, weth)| pair::describe(link, weth))
        .unzip();
    Ok(Prices {
        prices,
        raw,
        human,
        source: "CoinGecko",
    })
}

impl Price {
    fn new(id: &str, quote: &Quote) -> Option<Self> {
        let value = quote.usd.clone().filter(|usd| usd.0.is_positive())?;
        let now = SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .unwrap_or_default()
            .as_secs();
        let age_seconds = quote
            .last_updated_at
            .map(|updated| now.saturating_sub(updated));
        let change24h = quote
            .usd_24h_change
            .as_ref()
            .map(|change| format!("{}%", rounded(&change.0, 2)));
        Some(Self {
            id: id.to_owned(),
            usd: value.0.to_plain_string(),
            stale: change24h.is_none() || age_seconds.is_none_or(|age| age > STALE_AFTER_SECONDS),
            change24h,
            age_seconds,
            value,
        })
    }
}

fn rounded(value: &bigdecimal::BigDecimal, places: i64) -> String {
    value
        .with_scale_round(places, RoundingMode::HalfUp)
        .to_plain_string()
}
