//! Tools that read and manage a leveraged vault on an EVM chain.
//!
//! ```no_run
//! let vault = tools::vault::Vault::from_settings(|name| std::env::var(name).ok())?;
//! let registry = tools::vault::tools(vault).build()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod aave;
mod apy;
mod balances;
mod contracts;
mod deleverage;
mod guard;
mod layout;
mod leverage;
mod manager;
mod payments;
mod portfolio;
mod position;
mod risk;
mod service;
mod settings;
mod strategies;
mod weights;

use tool_runtime::{RegistryBuilder, discover};

use self::service::Need::{self, AaveStrategy, Key, Leverage, VaultAddress};
pub use self::service::{Contracts, Vault};

/// What each tool needs besides a node.
const NEEDS: [(&str, &[Need]); 14] = [
    ("get_vault_state", &[VaultAddress]),
    ("get_strategy_states", &[VaultAddress]),
    ("get_user_balances", &[VaultAddress]),
    ("get_vault_apy", &[VaultAddress]),
    ("get_leverage_strategy_state", &[Leverage]),
    ("check_liquidation_risk", &[]),
    ("vault_deposit", &[Key, VaultAddress]),
    ("vault_withdraw", &[Key, VaultAddress]),
    ("rebalance_vault", &[Key, VaultAddress, Leverage]),
    ("harvest_strategy", &[Key, VaultAddress]),
    (
        "update_strategy_target_weights",
        &[Key, VaultAddress, Leverage, AaveStrategy],
    ),
    ("auto_deleverage", &[Key, VaultAddress, Leverage]),
    ("update_leverage_params", &[Key, Leverage]),
    ("set_leverage_strategy_paused", &[Key, Leverage]),
];

/// The tools that `vault` is set up for. Each of the others says what would turn it on.
pub fn tools(vault: impl Into<Option<Vault>>) -> RegistryBuilder {
    let all = discover!(crate::vault);
    let Some(vault) = vault.into() else {
        return all.all_unavailable("set RPC_URL and VAULT_ADDRESS, or try it with --sandbox");
    };
    let offered = NEEDS
        .iter()
        .fold(all, |builder, (name, needs)| match vault.hint(needs) {
            Some(hint) => builder.unavailable(*name, hint),
            None => builder,
        });
    offered.provide(vault)
}
