//! The vault's own pair: it holds LINK and borrows WETH.

use bigdecimal::{BigDecimal, RoundingMode};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Price, rounded};

/// Whole numbers scaled by 10^18 and rounded down, as contracts take them.
#[derive(Debug, Serialize, JsonSchema)]
pub struct RawPair {
    /// Dollars for one LINK.
    #[serde(rename = "linkPriceUSD")]
    pub link_price_usd: String,
    /// Dollars for one WETH.
    #[serde(rename = "wethPriceUSD")]
    pub weth_price_usd: String,
    /// LINK for one WETH.
    #[serde(rename = "linkPricePerWETH")]
    pub link_price_per_weth: String,
}

/// The same, rounded for reading.
#[derive(Debug, Serialize, JsonSchema)]
pub struct HumanPair {
    /// Dollars for one LINK.
    #[serde(rename = "linkPriceUSD")]
    pub link_price_usd: String,
    /// Dollars for one WETH.
    #[serde(rename = "wethPriceUSD")]
    pub weth_price_usd: String,
    /// LINK for one WETH.
    #[serde(rename = "linkPricePerWETH")]
    pub link_price_per_weth: String,
    /// LINK's change over 24 hours, or `unknown`.
    #[serde(rename = "link24hChange")]
    pub link_change: String,
    /// WETH's change over 24 hours, or `unknown`.
    #[serde(rename = "weth24hChange")]
    pub weth_change: String,
    /// The rate in words, with a warning when a price is stale.
    pub interpretation: String,
}

pub(super) fn describe(link: &Price, weth: &Price) -> (RawPair, HumanPair) {
    let rate = &weth.value.0 / &link.value.0;
    let scaled = |value: &BigDecimal| {
        value
            .with_scale_round(18, RoundingMode::Down)
            .into_bigint_and_scale()
            .0
            .to_string()
    };
    let change = |price: &Price| price.change24h.clone().unwrap_or_else(|| "unknown".into());
    let warning = if link.stale || weth.stale {
        ", at stale prices: do not act on them"
    } else {
        ""
    };
    let raw = RawPair {
        link_price_usd: scaled(&link.value.0),
        weth_price_usd: scaled(&weth.value.0),
        link_price_per_weth: scaled(&rate),
    };
    let human = HumanPair {
        link_price_usd: rounded(&link.value.0, 2),
        weth_price_usd: rounded(&weth.value.0, 2),
        link_price_per_weth: rounded(&rate, 6),
        link_change: change(link),
        weth_change: change(weth),
        interpretation: format!("1 WETH = {} LINK{warning}", rounded(&rate, 2)),
    };
    (raw, human)
}
