//! CoinGecko's `/simple/price` endpoint.

use std::collections::BTreeMap;

use serde::Deserialize;
use tool_runtime::ToolError;

use crate::decimal::Decimal;
use crate::net::{Service, SettingError};

/// How CoinGecko is paid for. A key works only at its own plan's address.
#[derive(Clone)]
pub enum Plan {
    /// No key: a few calls a minute for each IP address.
    Keyless,
    /// A free demo key.
    Demo(String),
    /// A paid key.
    Pro(String),
}

impl Plan {
    /// Where the API is for this plan.
    pub fn base_url(&self) -> &'static str {
        match self {
            Self::Keyless | Self::Demo(_) => "https://api.coingecko.com/api/v3",
            Self::Pro(_) => "https://pro-api.coingecko.com/api/v3",
        }
    }
}

/// An account on CoinGecko's API.
pub struct CoinGecko {
    api: Service,
}

#[derive(Deserialize)]
pub(super) struct Quote {
    pub usd: Option<Decimal>,
    /// Null when CoinGecko's data has gone stale.
    pub usd_24h_change: Option<Decimal>,
    pub last_updated_at: Option<u64>,
}

impl CoinGecko {
    /// Uses a plan at `base_url`, usually [`Plan::base_url`].
    ///
    /// # Errors
    /// When the URL is not HTTP, or the key cannot be sent in a header.
    pub fn new(base_url: &str, plan: &Plan) -> Result<Self, SettingError> {
        let api = Service::new("CoinGecko", base_url)?;
        let api = match plan {
            Plan::Keyless => api,
            Plan::Demo(key) => api.with_key("x-cg-demo-api-key", key)?,
            Plan::Pro(key) => api.with_key("x-cg-pro-api-key", key)?,
        };
        Ok(Self { api })
    }

    /// Quotes by id. An unknown id has no entry.
    pub(super) async fn quotes(
        &self,
        ids: &[String],
    ) -> Result<BTreeMap<String, Quote>, ToolError> {
        let query = [
            ("ids", ids.join(",")),
            ("vs_currencies", "usd".into()),
            ("include_24hr_change", "true".into()),
            ("include_last_updated_at", "true".into()),
            ("precision", "full".into()),
        ];
        self.api.get(&["simple", "price"], &query).await
    }
}
