//! Reading an EVM chain and writing to it safely. Knows nothing of vaults.

mod address;
mod amount;
mod http;
mod keystore;
mod node;
mod read;
mod revert;
mod token;
mod wallet;
pub(crate) mod wire;
pub(crate) mod write;

pub use address::{Account, TransactionHash};
pub use alloy_primitives::Address;
pub use alloy_transport::BoxTransport;
pub use amount::Amount;
pub(crate) use amount::{WAD, decimal, mul_div, percent, ratio_as_number};
pub use node::{Chain, Origin};
pub(crate) use read::{Answers, Read, Reads};
pub(crate) use revert::quote;
pub(crate) use token::{IERC20, Token};
pub use wallet::Wallet;
pub use write::Transaction;
