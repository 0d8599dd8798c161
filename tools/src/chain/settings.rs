//! From environment variables to a [`Chain`].

use std::fmt::Display;
use std::path::Path;
use std::str::FromStr;
use std::time::Duration;

use alloy_primitives::Address;
use tool_runtime::ToolError;

use super::{Account, Budget, Chain, Wallet};

/// Reads settings through a function that looks one up by its environment variable's name.
///
/// Errors name a setting and never repeat its value, which may be a key in the wrong place.
pub struct Settings<F>(pub F);

impl Chain {
    /// The chain, signer and limits that the settings describe, or `None` without `RPC_URL`.
    pub fn from_settings(
        setting: impl Fn(&str) -> Option<String>,
    ) -> Result<Option<Self>, ToolError> {
        let settings = Settings(setting);
        let Some(url) = settings.text("RPC_URL") else {
            return Ok(None);
        };
        let mut chain = Self::http(&url).map_err(|error| invalid("RPC_URL", error))?;
        let chain_id = settings.parsed("CHAIN_ID")?;
        if let Some(id) = chain_id {
            chain = chain.with_id(id);
        }
        match settings.wallet(chain_id)? {
            Some(wallet) => chain.limited_by(wallet, settings.0).map(Some),
            None => Ok(Some(chain)),
        }
    }

    /// Writes with `wallet`, within the settings `MAX_AMOUNT`, `DAILY_BUDGET`, `MAX_FEE` and `RECEIPT_TIMEOUT`.
    pub fn limited_by(
        mut self,
        mut wallet: Wallet,
        setting: impl Fn(&str) -> Option<String>,
    ) -> Result<Self, ToolError> {
        let settings = Settings(setting);
        if let Some(amount) = settings.parsed("MAX_AMOUNT")? {
            self = self.max_amount(amount);
        }
        if let Some(text) = settings.text("DAILY_BUDGET") {
            let budget = Budget::parse(&text, settings.address("VAULT_ADDRESS")?);
            self = self.daily_budget(budget.map_err(|why| invalid("DAILY_BUDGET", why))?);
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
    /// A setting's value, if it is set.
    pub fn parsed<T: FromStr<Err: Display>>(&self, name: &str) -> Result<Option<T>, ToolError> {
        self.text(name)
            .map(|text| text.parse().map_err(|error| invalid(name, error)))
            .transpose()
    }

    /// An address that passes its checksum, if it is set.
    pub fn address(&self, name: &str) -> Result<Option<Address>, ToolError> {
        Ok(self.parsed::<Account>(name)?.map(|account| account.0))
    }

    /// Addresses with commas between them. There are none if it is not set.
    pub fn addresses(&self, name: &str) -> Result<Vec<Address>, ToolError> {
        let text = self.text(name).unwrap_or_default();
        text.split_terminator(',')
            .map(|entry| entry.parse().map(|Account(address)| address))
            .collect::<Result<_, _>>()
            .map_err(|why| invalid(name, why))
    }

    /// A blank value, as a template leaves it, counts as unset.
    fn text(&self, name: &str) -> Option<String> {
        self.0(name)
            .map(|value| value.trim().to_owned())
            .filter(|value| !value.is_empty())
    }

    fn wallet(&self, chain_id: Option<u64>) -> Result<Option<Wallet>, ToolError> {
        let chain_id = chain_id.ok_or_else(|| {
            ToolError::failed("set CHAIN_ID, so that the key never signs for the wrong chain")
        });
        let expected = self.address("SIGNER_ADDRESS")?;
        let wallet = match (self.text("PRIVATE_KEY"), self.text("KEYSTORE")) {
            (None, None) => return Ok(expected.map(Wallet::unsigned)),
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
        if expected.is_some_and(|address| address != wallet.address()) {
            let why = format!("it is not the key's address, {}", wallet.address());
            return Err(invalid("SIGNER_ADDRESS", why));
        }
        Ok(Some(wallet))
    }
}

fn invalid(name: &str, why: impl Display) -> ToolError {
    ToolError::failed(format!("{name}: {why}"))
}
