//! Tools that use any ERC-4626 vault, and manage a leveraged one.
//!
//! ```no_run
//! let vault = tools::vault::Vault::from_settings(|name| std::env::var(name).ok())?;
//! let registry = tools::vault::tools(vault).build()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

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

use self::service::Need::{self, AaveStrategy, Leverage, VaultAddress};
pub use self::service::{Contracts, Vault};

type Needs = (&'static str, &'static [Need]);

/// What each tool needs besides a node.
const READS: [Needs; 6] = [
    ("get_vault_state", &[VaultAddress]),
    ("get_strategy_states", &[VaultAddress]),
    ("get_user_balances", &[VaultAddress]),
    ("get_vault_apy", &[VaultAddress]),
    ("get_leverage_strategy_state", &[Leverage]),
    ("check_liquidation_risk", &[]),
];

/// These need an account as well.
const WRITES: [Needs; 8] = [
    ("vault_deposit", &[VaultAddress]),
    ("vault_withdraw", &[VaultAddress]),
    ("rebalance_vault", &[VaultAddress, Leverage]),
    ("harvest_strategy", &[VaultAddress]),
    (
        "update_strategy_target_weights",
        &[VaultAddress, Leverage, AaveStrategy],
    ),
    ("auto_deleverage", &[VaultAddress, Leverage]),
    ("update_leverage_params", &[Leverage]),
    ("set_leverage_strategy_paused", &[Leverage]),
];

/// The tools that `vault` is set up for. Each of the others says what would turn it on.
pub fn tools(vault: impl Into<Option<Vault>>) -> RegistryBuilder {
    let all = discover!(crate::vault);
    let Some(vault) = vault.into() else {
        return all.all_unavailable("set RPC_URL and VAULT_ADDRESS, or try it with --sandbox");
    };
    let reads = READS.map(|(name, needs)| (name, vault.hint(false, needs)));
    let writes = WRITES.map(|(name, needs)| (name, vault.hint(true, needs)));
    let offered = (reads.into_iter().chain(writes)).fold(all, |builder, (name, hint)| match hint {
        Some(hint) => builder.unavailable(name, hint),
        None => builder,
    });
    offered.provide(vault)
}
