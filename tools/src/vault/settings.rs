//! From environment variables to a [`Vault`].

use tool_runtime::ToolError;

use super::{Contracts, Vault};
use crate::chain::{Chain, Settings};

impl Vault {
    /// The vault that the settings describe, or `None` without `RPC_URL`. `setting` looks one up by
    /// its environment variable's name.
    pub fn from_settings(
        setting: impl Fn(&str) -> Option<String>,
    ) -> Result<Option<Self>, ToolError> {
        let Some(chain) = Chain::from_settings(&setting)? else {
            return Ok(None);
        };
        let settings = Settings(setting);
        let contracts = Contracts {
            vault: settings.address("VAULT_ADDRESS")?,
            router: settings.address("ROUTER_ADDRESS")?,
            leverage_strategy: settings.address("STRATEGY_LEVERAGE_ADDRESS")?,
            aave_strategy: settings.address("STRATEGY_AAVE_ADDRESS")?,
            aave_pool: settings.address("AAVE_POOL_ADDRESS")?,
        };
        Ok(Some(Self::new(chain, contracts)))
    }
}
