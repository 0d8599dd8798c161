//! The service that the vault's tools share.

use tokio::sync::OnceCell;
use tool_runtime::ToolError;

use super::layout::VaultLayout;
use super::strategies::Strategies;
use crate::aave::Market;
use crate::chain::{Address, Amount, Chain, Wallet};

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
    layout: OnceCell<VaultLayout>,
    pub(super) strategies: Strategies,
    aave: OnceCell<Market>,
}

#[derive(Clone, Copy)]
pub(super) enum Need {
    VaultAddress,
    Leverage,
    AaveStrategy,
}

impl Need {
    pub fn setting(self) -> &'static str {
        match self {
            Self::VaultAddress => "VAULT_ADDRESS",
            Self::Leverage => "STRATEGY_LEVERAGE_ADDRESS",
            Self::AaveStrategy => "STRATEGY_AAVE_ADDRESS",
        }
    }
}

impl Vault {
    /// Nothing is asked of the chain until a tool runs.
    pub fn new(chain: Chain, contracts: Contracts) -> Self {
        let (layout, strategies, aave) = Default::default();
        Self {
            chain,
            contracts,
            layout,
            strategies,
            aave,
        }
    }

    /// As [`Chain::wallet`].
    #[must_use]
    pub fn wallet(mut self, wallet: Wallet) -> Self {
        self.chain = self.chain.wallet(wallet);
        self
    }

    /// As [`Chain::max_amount`].
    #[must_use]
    pub fn max_amount(mut self, amount: Amount) -> Self {
        self.chain = self.chain.max_amount(amount);
        self
    }

    /// The chain, with its wallet and limits, for other tools to share.
    pub fn chain(&self) -> &Chain {
        &self.chain
    }

    /// The account that writes, if there is one.
    pub fn signer(&self) -> Option<Address> {
        self.chain.account()
    }

    pub(super) fn address(&self, need: Need) -> Result<Address, ToolError> {
        let address = match need {
            Need::VaultAddress => self.contracts.vault,
            Need::Leverage => self.contracts.leverage_strategy,
            Need::AaveStrategy => self.contracts.aave_strategy,
        };
        address.ok_or_else(|| {
            ToolError::failed(format!("this needs the operator to set {}", need.setting()))
        })
    }

    /// What would turn on a tool with these needs, if it is off.
    pub(super) fn hint(&self, writes: bool, needs: &[Need]) -> Option<String> {
        let missing: Vec<_> = needs
            .iter()
            .filter(|need| self.address(**need).is_err())
            .collect();
        let settings: Vec<_> = missing.iter().map(|need| need.setting()).collect();
        let caveat = match missing
            .iter()
            .all(|need| matches!(need, Need::VaultAddress))
        {
            true => "",
            false => " (this does not apply to a standard ERC-4626 vault, which has no strategies)",
        };
        let unset =
            (!missing.is_empty()).then(|| format!("set {}{caveat}", settings.join(" and ")));
        let cannot_write = self
            .chain
            .write_hint()
            .filter(|_| writes)
            .map(str::to_owned);
        let hints: Vec<_> = cannot_write.into_iter().chain(unset).collect();
        (!hints.is_empty()).then(|| hints.join("; "))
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
    pub(super) async fn aave(&self, pool: Option<Address>) -> Result<Market, ToolError> {
        let pool = pool.or(self.contracts.aave_pool).ok_or_else(|| {
            ToolError::invalid_argument(
                "/pool",
                "give the Aave V3 pool's address, since AAVE_POOL_ADDRESS is not set",
            )
        })?;
        let discover = || Market::discover(&self.chain, pool);
        if Some(pool) == self.contracts.aave_pool {
            self.aave.get_or_try_init(discover).await.copied()
        } else {
            discover().await
        }
    }
}
