//! The on-chain packs, on a node or on the sandbox, sharing one account and its limits.

use std::time::Duration;

use tool_runtime::{RegistryBuilder, ToolError};
use tools::chain::{Address, Chain, Settings, Wallet};
use tools::sandbox::Sandbox;
use tools::vault::Vault;

const PROBE_TIMEOUT: Duration = Duration::from_secs(3);

pub struct OnChain {
    vault: Option<Vault>,
    sandbox: Option<Sandbox>,
    recipients: Vec<Address>,
    aave_pool: Option<Address>,
    oracle_max_age: Option<Duration>,
}

impl OnChain {
    pub fn new(
        sandbox: Option<Sandbox>,
        setting: impl Fn(&str) -> Option<String>,
    ) -> Result<Self, ToolError> {
        let vault = match &sandbox {
            Some(sandbox) => {
                let deployment = sandbox.deployment();
                // A bare budget is of this vault's asset.
                let setting = |name: &str| match name {
                    "VAULT_ADDRESS" => Some(deployment.vault.to_string()),
                    _ => setting(name),
                };
                let has_key = ["PRIVATE_KEY", "KEYSTORE"]
                    .into_iter()
                    .any(|name| setting(name).is_some_and(|value| !value.trim().is_empty()));
                let wallet = match Settings(setting).address("SIGNER_ADDRESS")? {
                    Some(address) if !has_key => Wallet::unsigned(address),
                    _ => sandbox.wallet(),
                };
                let chain = sandbox.chain().limited_by(wallet, setting)?;
                Some(Vault::new(chain, deployment.contracts()))
            }
            None => Vault::from_settings(&setting)?,
        };
        let settings = Settings(setting);
        Ok(Self {
            vault,
            sandbox,
            recipients: settings.addresses("ALLOWED_RECIPIENTS")?,
            aave_pool: settings.address("AAVE_POOL_ADDRESS")?,
            oracle_max_age: settings.parsed("ORACLE_MAX_AGE")?.map(Duration::from_secs),
        })
    }

    pub fn has_account(&self) -> bool {
        self.vault.as_ref().and_then(Vault::signer).is_some()
    }

    pub fn has_real_key(&self) -> bool {
        self.node().is_some_and(Chain::can_sign)
    }

    /// Withholds the writes if the node cannot simulate them. A node that is down may come back,
    /// so that withholds nothing.
    pub async fn probe(&self) {
        if let Some(chain) = self.node().filter(|chain| chain.account().is_some()) {
            let _ = tokio::time::timeout(PROBE_TIMEOUT, chain.probe_simulation()).await;
        }
    }

    pub fn tools(self) -> RegistryBuilder {
        let chain = self.vault.as_ref().map(|vault| vault.chain().clone());
        let controls = self.sandbox.as_ref().map(Sandbox::controls);
        let tools = tools::vault::tools(self.vault)
            .merge(tools::aave::tools(chain.clone(), self.aave_pool))
            .merge(tools::oracle::tools(chain.clone(), self.oracle_max_age))
            .merge(tools::wallet::tools(chain, self.recipients));
        controls.into_iter().fold(tools, RegistryBuilder::merge)
    }

    fn node(&self) -> Option<&Chain> {
        self.vault
            .as_ref()
            .filter(|_| self.sandbox.is_none())
            .map(Vault::chain)
    }
}
