//! The vault's way onto the write path, which puts every write under the guard.

use std::sync::Arc;

use alloy_primitives::Address;
use tool_runtime::{Effect, ToolContext, ToolError};

use super::Vault;
use super::guard::{Purpose, VaultGuard};
use super::layout::{LeverageLayout, VaultLayout};
use crate::chain::Transaction;
use crate::chain::write::{Operation, Plan, Writer, nothing_sent};

/// One call's means to write. Each of its errors states its effect.
pub(super) struct Manager<'a> {
    vault: &'a Vault,
    writer: Writer<'a>,
}

impl Vault {
    pub(super) async fn manager<'a>(
        &'a self,
        ctx: &'a ToolContext,
    ) -> Result<Manager<'a>, ToolError> {
        let writer = Writer::new(
            &self.chain,
            self.signing_wallet().map_err(nothing_sent)?,
            ctx,
        );
        self.check_strategies().await.map_err(nothing_sent)?;
        Ok(Manager {
            vault: self,
            writer,
        })
    }
}

impl<'a> Manager<'a> {
    pub fn account(&self) -> Address {
        self.writer.wallet.address()
    }

    pub async fn layout(&self) -> Result<&'a VaultLayout, ToolError> {
        self.vault.layout().await.map_err(nothing_sent)
    }

    pub async fn leverage(&self) -> Result<Arc<LeverageLayout>, ToolError> {
        self.vault.leverage().await.map_err(nothing_sent)
    }

    pub async fn write<O: Operation>(
        &self,
        plan: Plan<'_>,
        operation: &O,
        purpose: Purpose,
    ) -> Result<(O::Outcome, Transaction), ToolError> {
        let layout = self.vault.layout_if_set().await.map_err(nothing_sent)?;
        // The simulation brings the router's list with it, which saves a round trip. If that names
        // a strategy that the guard did not watch, the write starts again.
        loop {
            let (known, mut plan) = (self.vault.strategies.known().clone(), plan.clone());
            let guard = VaultGuard::new(&mut plan.probes, self.vault, layout, &known, purpose);
            plan.guard = Some(&guard);
            match (
                self.writer.write(&plan, operation).await,
                guard.newly_listed(),
            ) {
                (Err(error), Some(listed)) if error.effect() == Effect::Nothing => {
                    self.vault
                        .learn_strategies(listed)
                        .await
                        .map_err(nothing_sent)?;
                }
                (result, _) => return result,
            }
        }
    }
}
