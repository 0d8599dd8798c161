//! Reading an EVM chain, and writing to any contract on it safely.
//!
//! Tools inject a [`Chain`]. A write describes itself as a [`Write`], and a [`Writer`] simulates it,
//! asks for consent, sends it once and verifies it.

mod address;
mod amount;
mod budget;
mod http;
mod keystore;
mod node;
mod pacing;
mod read;
mod revert;
mod settings;
mod token;
mod wallet;
pub(crate) mod wire;
mod write;

pub use alloy_network::TxSigner;
pub use alloy_primitives::{Address, Bytes, Log, U256, address};
pub use alloy_signer::Signer;
#[doc(hidden)]
pub use alloy_sol_types as sol_types;
pub use alloy_sol_types::{SolCall, SolEvent, SolValue};
pub use alloy_transport::BoxTransport;

pub use self::address::{Account, TransactionHash};
pub use self::amount::{Amount, WAD, decimal, mul_div, percent, ratio_as_number};
pub use self::budget::Budget;
pub use self::node::{Chain, Origin};
pub use self::read::{Answers, Read, Reads};
pub use self::revert::quote;
pub use self::settings::Settings;
pub use self::token::{Figures, IERC20, Token};
pub use self::wallet::Wallet;
pub use self::write::{
    Effects, Guard, Impact, Quantity, Simulated, Submission, Transaction, Transfers, Unsigned,
    UnsignedTransaction, Write, Writer, nothing_sent,
};
#[doc(inline)]
pub use crate::__sol as sol;

/// alloy's `sol!`, which makes types of Solidity's functions and events, for a crate that does not
/// depend on alloy itself.
#[doc(hidden)]
#[macro_export]
macro_rules! __sol {
    ($($solidity:tt)*) => {
        $crate::chain::sol_types::sol! {
            #![sol(alloy_sol_types = $crate::chain::sol_types)]
            $($solidity)*
        }
    };
}
