//! What each strategy is, and whether the configured ones are this vault's.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use alloy_primitives::Address;
use tool_runtime::ToolError;

use super::Vault;
use super::contracts::{ILeverage, IRouter, IStrategy};
use super::layout::{LeverageLayout, VaultLayout};
use super::service::Need;
use crate::chain::{Answers, Reads};

/// What never changes about a strategy.
#[derive(Clone, Debug)]
pub(super) struct Strategy {
    asset: Result<Address, ToolError>,
    has_another_router: bool,
    /// Present if it borrows.
    pub leverage: Option<Arc<LeverageLayout>>,
}

pub(super) type Known = BTreeMap<Address, Strategy>;

/// Every strategy that has been configured, or seen on the router's list.
#[derive(Debug, Default)]
pub(super) struct Strategies(Mutex<Known>);

impl Strategies {
    pub fn known(&self) -> MutexGuard<'_, Known> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Vault {
    /// Learns those of `addresses` that are new.
    pub(super) async fn learn_strategies(&self, addresses: &[Address]) -> Result<(), ToolError> {
        let (router, mut reads) = (self.router().await?, Reads::new());
        let questions: Vec<_> = addresses
            .iter()
            .filter(|at| !self.strategies.known().contains_key(*at))
            .map(|&at| {
                let asset = reads.add(at, IStrategy::tokenCall {});
                // An order shows whom a strategy obeys, without a getter that it may lack.
                let order = reads.add_from(router, at, IStrategy::harvestCall {});
                let pool = reads.add(at, IStrategy::poolCall {});
                let oracle = reads.add(at, ILeverage::oracleCall {});
                let weth = reads.add(at, ILeverage::WETHCall {});
                (at, asset, order, pool, oracle, weth)
            })
            .collect();
        if questions.is_empty() {
            return Ok(());
        }
        let answers = self.chain.read_latest(&reads).await?;
        for (address, asset, order, pool, oracle, weth) in questions {
            let mut leverage = None;
            if let (Ok(oracle), Ok(weth)) = (answers.get(oracle), answers.get(weth)) {
                let [asset, weth] = self.chain.tokens([answers.get(asset)?, weth]).await?;
                leverage = Some(Arc::new(LeverageLayout {
                    address,
                    pool: answers.get(pool)?,
                    oracle,
                    asset,
                    weth,
                }));
            }
            let refusal = router.and(answers.revert_reason(order));
            let strategy = Strategy {
                asset: answers.get(asset),
                has_another_router: refusal.is_some_and(|reason| reason.contains("not router")),
                leverage,
            };
            self.strategies.known().insert(address, strategy);
        }
        Ok(())
    }

    /// The strategy that a setting names, once it is known to be this vault's.
    async fn configured(&self, need: Need) -> Result<Strategy, ToolError> {
        let layout = self.layout_if_set().await?;
        layout.map(VaultLayout::router).transpose()?;
        let address = self.address(need)?;
        let strategy = loop {
            if let Some(strategy) = self.strategies.known().get(&address) {
                break strategy.clone();
            }
            self.learn_strategies(&[address]).await?;
        };
        let asset = strategy.asset.clone().map_err(|error| {
            // It may yet be deployed, so the next call asks again.
            self.strategies.known().remove(&address);
            ToolError::failed(format!("{}: {error}", need.setting()))
        })?;
        if strategy.has_another_router {
            Err(self.misfit(
                need,
                "belongs to another deployment: it does not obey this vault's router",
            ))
        } else if layout.is_some_and(|layout| layout.asset.address != asset) {
            Err(self.misfit(need, "does not invest the vault's asset"))
        } else {
            Ok(strategy)
        }
    }

    pub(super) async fn leverage(&self) -> Result<Arc<LeverageLayout>, ToolError> {
        let strategy = self.configured(Need::Leverage).await?;
        let why = "is not a strategy that borrows: the two strategy addresses may be swapped";
        strategy
            .leverage
            .ok_or_else(|| self.misfit(Need::Leverage, why))
    }

    /// Checks that each configured strategy is this vault's and has its role.
    pub(super) async fn check_strategies(&self) -> Result<(), ToolError> {
        if self.contracts.leverage_strategy.is_some() {
            self.leverage().await?;
        }
        if self.contracts.aave_strategy.is_some()
            && self
                .configured(Need::AaveStrategy)
                .await?
                .leverage
                .is_some()
        {
            return Err(self.misfit(
                Need::AaveStrategy,
                "is a strategy that borrows, not one that only lends",
            ));
        }
        Ok(())
    }

    /// Refuses a leverage strategy that the router has replaced with another. One that was only
    /// taken off the list can still be watched and unwound.
    pub(super) fn check_not_replaced(&self, listed: &[Address]) -> Result<(), ToolError> {
        let configured = self.contracts.leverage_strategy;
        if configured.is_none_or(|strategy| listed.contains(&strategy)) {
            return Ok(());
        }
        let known = self.strategies.known();
        let borrows = |at: &&Address| known.get(*at).is_some_and(|found| found.leverage.is_some());
        listed.iter().find(borrows).map_or(Ok(()), |successor| {
            let why = format!(
                "is not on the router's list, where the strategy that borrows is {successor}"
            );
            Err(self.misfit(Need::Leverage, &why))
        })
    }

    /// Reads at one block, as long as the leverage strategy is still the vault's.
    pub(super) async fn read_leverage(&self, reads: &Reads) -> Result<Answers, ToolError> {
        let (router, mut first) = (self.router().await?, Reads::new());
        let portfolio = router.map(|router| first.add(router, IRouter::getPortfolioStateCall {}));
        let first = self.chain.read_latest(&first).await?;
        if let Some(portfolio) = portfolio {
            let listed = first.get(portfolio)?.strategies;
            self.learn_strategies(&listed).await?;
            self.check_not_replaced(&listed)?;
        }
        self.chain.read_at(&first, reads).await
    }

    async fn router(&self) -> Result<Option<Address>, ToolError> {
        let layout = self.layout_if_set().await?;
        Ok(layout
            .and_then(|layout| layout.router)
            .or(self.contracts.router))
    }

    fn misfit(&self, need: Need, why: &str) -> ToolError {
        let address = self.address(need).unwrap_or_default();
        ToolError::failed(format!("{} is {address}, which {why}", need.setting()))
    }
}
