//! From environment variables to a [`Vault`].

use std::fmt::Display;
use std::path::Path;
use std::str::FromStr;
use std::time::Duration;

use tool_runtime::ToolError;

use super::{Contracts, Vault};
use crate::chain::{Account, Chain, Wallet};

/// Errors name a setting and never repeat its value, which may be a key in the wrong place.
struct Settings<F>(F);

impl Vault {
    /// The vault that the settings describe, or `None` without `RPC_URL`. `setting` looks one up by
    /// its environment variable's name.
    pub fn from_settings(
        setting: impl Fn(&str) -> Option<String>,
    ) -> Result<Option<Self>, ToolError> {
        let settings = Settings(setting);
        let Some(url) = settings.text("RPC_URL") else {
            return Ok(None);
        };
        let mut chain = Chain::http(&url).map_err(|error| invalid("RPC_URL", error))?;
        let chain_id = settings.parsed("CHAIN_ID")?;
        if let Some(id) = chain_id {
            chain = chain.with_id(id);
        }
        let address = |name| {
            settings
                .parsed::<Account>(name)
                .map(|account| account.map(|account| account.0))
        };
        let contracts = Contracts {
            vault: address("VAULT_ADDRESS")?,
            router: address("ROUTER_ADDRESS")?,
            leverage_strategy: address("STRATEGY_LEVERAGE_ADDRESS")?,
            aave_strategy: address("STRATEGY_AAVE_ADDRESS")?,
            aave_pool: address("AAVE_POOL_ADDRESS")?,
        };
        let vault = Self::new(chain, contracts);
        match settings.wallet(chain_id)? {
            Some(wallet) => vault.limited_by(wallet, settings.0).map(Some),
            None => Ok(Some(vault)),
        }
    }

    /// Signs with `wallet`, within the settings `MAX_AMOUNT`, `MAX_FEE` and `RECEIPT_TIMEOUT`.
    pub fn limited_by(
        mut self,
        mut wallet: Wallet,
        setting: impl Fn(&str) -> Option<String>,
    ) -> Result<Self, ToolError> {
        let settings = Settings(setting);
        if let Some(amount) = settings.parsed("MAX_AMOUNT")? {
            self = self.max_amount(amount);
        }
        if let Some(fee) = settings.parsed("MAX_FEE")? {
            wallet = wallet
                .max_fee(fee)
                .map_err(|error| invalid("MAX_FEE", error))?;
        }
        if let Some(seconds) = settings.parsed("RECEIPT_TIMEOUT")? {
            wallet = wallet.receipt_timeout(Duration::from_secs(seconds));
        }
        Ok(self.wallet(wallet))
    }
}

impl<F: Fn(&str) -> Option<String>> Settings<F> {
    /// A blank value, as a template leaves it, counts as unset.
    fn text(&self, name: &str) -> Option<String> {
        self.0(name)
            .map(|value| value.trim().to_owned())
            .filter(|value| !value.is_empty())
    }

    fn parsed<T: FromStr<Err: Display>>(&self, name: &str) -> Result<Option<T>, ToolError> {
        self.text(name)
            .map(|text| text.parse().map_err(|error| invalid(name, error)))
            .transpose()
    }

    fn wallet(&self, chain_id: Option<u64>) -> Result<Option<Wallet>, ToolError> {
        let chain_id = chain_id.ok_or_else(|| {
            ToolError::failed("set CHAIN_ID, so that the key never signs for the wrong chain")
        });
        let wallet = match (self.text("PRIVATE_KEY"), self.text("KEYSTORE")) {
            (None, None) => return Ok(None),
            (Some(_), Some(_)) => {
                return Err(ToolError::failed("set PRIVATE_KEY or KEYSTORE, not both"));
            }
            (Some(key), None) => {
                Wallet::from_key(&key, chain_id?).map_err(|error| invalid("PRIVATE_KEY", error))?
            }
            (None, Some(path)) => {
                let password = self.0("KEYSTORE_PASSWORD")
                    .ok_or_else(|| ToolError::failed("set KEYSTORE_PASSWORD to open KEYSTORE"))?;
                Wallet::from_keystore(Path::new(&path), &password, chain_id?)
                    .map_err(|error| invalid("KEYSTORE", error))?
            }
        };
        Ok(Some(wallet))
    }
}

fn invalid(name: &str, why: impl Display) -> ToolError {
    ToolError::failed(format!("{name}: {why}"))
}
