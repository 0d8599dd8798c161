//! Revert data, in words.

use alloy_primitives::hex;
use alloy_sol_types::{Panic, Revert, SolError, sol};

const MAX_QUOTE_CHARS: usize = 200;

sol! {
    error ERC20InsufficientBalance(address sender, uint256 balance, uint256 needed);
    error ERC20InsufficientAllowance(address spender, uint256 allowance, uint256 needed);
    error OwnableUnauthorizedAccount(address account);
}

pub(super) fn explain(data: &[u8]) -> String {
    if let Ok(revert) = Revert::abi_decode(data) {
        quote(&revert.reason)
    } else if let Ok(panic) = Panic::abi_decode(data) {
        panic
            .kind()
            .map_or_else(|| format!("panic {}", panic.code), |kind| kind.to_string())
    } else if let Ok(error) = ERC20InsufficientBalance::abi_decode(data) {
        format!(
            "{} holds {} base units of a token and needs {}",
            error.sender, error.balance, error.needed
        )
    } else if let Ok(error) = ERC20InsufficientAllowance::abi_decode(data) {
        format!(
            "{} may spend {} base units of a token and needs {}",
            error.spender, error.allowance, error.needed
        )
    } else if let Ok(error) = OwnableUnauthorizedAccount::abi_decode(data) {
        format!(
            "only the contract's owner may do this, and {} is not the owner",
            error.account
        )
    } else if let Some(selector) = data.get(..4) {
        format!(
            "the contract's own error {}",
            hex::encode_prefixed(selector)
        )
    } else {
        "no reason given".to_owned()
    }
}

/// Text from a contract or a node: short, on one line, and marked as someone else's.
pub fn quote(text: &str) -> String {
    format!("{:?}", tool_runtime::text::excerpt(text, MAX_QUOTE_CHARS))
}
