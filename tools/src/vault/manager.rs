//! The vault's way onto the write path, which puts every write under the guard.

use std::sync::Arc;

use tool_runtime::{Effect, ToolContext, ToolError};

use super::Vault;
use super::guard::{Purpose, VaultGuard};
use super::layout::{LeverageLayout, VaultLayout};
use crate::chain::{Address, Submission, Write, Writer, nothing_sent};

/// One call's means to write. Each of its errors states its effect.
pub(super) struct Manager<'a> {
    vault: &'a Vault,
    pub writer: Writer<'a>,
}

impl Vault {
    pub(super) async fn manager<'a>(
        &'a self,
        ctx: &'a ToolContext,
    ) -> Result<Manager<'a>, ToolError> {
        let writer = self.chain.writer(ctx)?;
        self.check_strategies().await.map_err(nothing_sent)?;
        Ok(Manager {
            vault: self,
            writer,
        })
    }
}

impl<'a> Manager<'a> {
    pub async fn layout(&self) -> Result<&'a VaultLayout, ToolError> {
        self.vault.layout().await.map_err(nothing_sent)
    }

    /// The layout of a vault that has strategies, and its router.
    pub async fn router(&self) -> Result<(&'a VaultLayout, Address), ToolError> {
        let layout = self.layout().await?;
        Ok((layout, layout.router().map_err(nothing_sent)?))
    }

    pub async fn leverage(&self) -> Result<Arc<LeverageLayout>, ToolError> {
        self.vault.leverage().await.map_err(nothing_sent)
    }

    pub async fn send<T>(
        &self,
        write: Write<'_, T>,
        purpose: Purpose,
    ) -> Result<Submission<T>, ToolError> {
        let layout = self.vault.layout_if_set().await.map_err(nothing_sent)?;
        // The simulation brings the router's list with it, which saves a round trip. If that names
        // a strategy that the guard did not watch, the write starts again.
        loop {
            let (known, mut write) = (self.vault.strategies.known().clone(), write.clone());
            let guard = VaultGuard::new(write.probes(), self.vault, layout, &known, purpose);
            let result = self.writer.send(write.guard(&guard)).await;
            match (result, guard.newly_listed()) {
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
