//! The service that the vault's tools share.

use alloy_primitives::{Address, U256};
use tokio::sync::OnceCell;
use tool_runtime::{ErrorKind, ToolError};

use super::aave::AaveMarket;
use super::layout::VaultLayout;
use super::strategies::Strategies;
use crate::chain::{Amount, Chain, Token, Wallet};

/// Where the contracts are. A tool that needs one that is left out says so.
#[derive(Clone, Copy, Debug, Default)]
pub struct Contracts {
    /// The vault.
    pub vault: Option<Address>,
    /// Its router. The vault names it too, and the two must agree.
    pub router: Option<Address>,
    /// The strategy that borrows.
    pub leverage_strategy: Option<Address>,
    /// The strategy that only lends.
    pub aave_strategy: Option<Address>,
    /// An Aave V3 pool, for reading the risk of any account on it.
    pub aave_pool: Option<Address>,
}

/// A vault on a chain, and optionally a key to manage it with.
#[derive(Debug)]
pub struct Vault {
    pub(super) chain: Chain,
    pub(super) contracts: Contracts,
    wallet: Option<Wallet>,
    max_amount: Option<Amount>,
    layout: OnceCell<VaultLayout>,
    pub(super) strategies: Strategies,
    aave: OnceCell<AaveMarket>,
}

#[derive(Clone, Copy)]
pub(super) enum Need {
    Key,
    VaultAddress,
    Leverage,
    AaveStrategy,
}

impl Need {
    pub fn setting(self) -> &'static str {
        match self {
            Self::Key => "PRIVATE_KEY (or KEYSTORE)",
            Self::VaultAddress => "VAULT_ADDRESS",
            Self::Leverage => "STRATEGY_LEVERAGE_ADDRESS",
            Self::AaveStrategy => "STRATEGY_AAVE_ADDRESS",
        }
    }
}

impl Vault {
    /// A vault that can only be read. Nothing is asked of the chain until a tool runs.
    pub fn new(chain: Chain, contracts: Contracts) -> Self {
        let (layout, strategies, aave) = Default::default();
        Self {
            chain,
            contracts,
            wallet: None,
            max_amount: None,
            layout,
            strategies,
            aave,
        }
    }

    /// Signs writes with `wallet`, and refuses a node that is not on its chain.
    #[must_use]
    pub fn wallet(self, wallet: Wallet) -> Self {
        Self {
            chain: self.chain.with_id(wallet.chain_id),
            wallet: Some(wallet),
            ..self
        }
    }

    /// Caps what one deposit or withdrawal may move, in the vault's asset.
    #[must_use]
    pub fn max_amount(self, amount: Amount) -> Self {
        Self {
            max_amount: Some(amount),
            ..self
        }
    }

    /// The account that signs writes, if there is one.
    pub fn signer(&self) -> Option<Address> {
        self.wallet.as_ref().map(Wallet::address)
    }

    pub(super) fn address(&self, need: Need) -> Result<Address, ToolError> {
        let address = match need {
            Need::Key => self.signer(),
            Need::VaultAddress => self.contracts.vault,
            Need::Leverage => self.contracts.leverage_strategy,
            Need::AaveStrategy => self.contracts.aave_strategy,
        };
        address.ok_or_else(|| unset(need.setting()))
    }

    pub(super) fn hint(&self, needs: &[Need]) -> Option<String> {
        let missing: Vec<_> = needs
            .iter()
            .filter(|need| self.address(**need).is_err())
            .map(|need| need.setting())
            .collect();
        (!missing.is_empty()).then(|| format!("set {}", missing.join(" and ")))
    }

    pub(super) fn signing_wallet(&self) -> Result<&Wallet, ToolError> {
        self.wallet
            .as_ref()
            .ok_or_else(|| unset(Need::Key.setting()))
    }

    pub(super) async fn layout(&self) -> Result<&VaultLayout, ToolError> {
        let vault = self.address(Need::VaultAddress)?;
        self.layout
            .get_or_try_init(|| VaultLayout::discover(&self.chain, vault, self.contracts.router))
            .await
    }

    /// The vault's layout, for a tool that also works without a vault.
    pub(super) async fn layout_if_set(&self) -> Result<Option<&VaultLayout>, ToolError> {
        match self.contracts.vault {
            Some(_) => self.layout().await.map(Some),
            None => Ok(None),
        }
    }

    /// The market of `pool`, or else of the configured pool.
    pub(super) async fn aave(&self, pool: Option<Address>) -> Result<AaveMarket, ToolError> {
        let pool = pool.or(self.contracts.aave_pool).ok_or_else(|| {
            ToolError::invalid_argument(
                "/pool",
                "give the Aave V3 pool's address, since AAVE_POOL_ADDRESS is not set",
            )
        })?;
        let discover = || AaveMarket::discover(&self.chain, pool);
        if Some(pool) == self.contracts.aave_pool {
            self.aave.get_or_try_init(discover).await.copied()
        } else {
            discover().await
        }
    }

    pub(super) fn within_cap(&self, asset: &Token, amount: U256) -> Result<(), ToolError> {
        let Some(cap) = self.max_amount else {
            return Ok(());
        };
        let cap = cap
            .in_base_units(asset.decimals)
            .map_err(|why| ToolError::failed(format!("MAX_AMOUNT: {why}")))?;
        if amount > cap {
            let (amount, cap) = (asset.exactly(amount), asset.exactly(cap));
            return Err(ToolError::new(
                ErrorKind::Denied,
                format!("{amount} is over the operator's cap of {cap} (MAX_AMOUNT)"),
            ));
        }
        Ok(())
    }
}

fn unset(setting: &str) -> ToolError {
    ToolError::failed(format!("this needs the operator to set {setting}"))
}
