//! What a write returns.

use alloy_primitives::U256;
use schemars::JsonSchema;
use serde::Serialize;

use crate::chain::{Account, Origin, Token};

/// A write that was mined and verified or, for an account that signs elsewhere, only prepared.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Submission<T = Transfers> {
    /// False when nothing was sent, because no key signs here: see `unsigned`.
    pub sent: bool,
    /// The transaction, if it was sent.
    #[serde(flatten)]
    pub transaction: Option<Transaction>,
    /// What it achieved, if it was sent.
    #[serde(flatten)]
    pub outcome: Option<T>,
    /// Present when nothing was sent: the transactions for the account's own wallet.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unsigned: Option<Unsigned>,
    /// Where it was mined or simulated.
    pub chain: Origin,
}

impl<T> Submission<T> {
    /// Puts the outcome in another form.
    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Submission<U> {
        Submission {
            sent: self.sent,
            transaction: self.transaction,
            outcome: self.outcome.map(convert),
            unsigned: self.unsigned,
            chain: self.chain,
        }
    }
}

/// A mined transaction whose effect was verified.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Transaction {
    /// The transaction's hash.
    pub tx: String,
    /// The gas that it used.
    pub gas_used: u64,
    /// Present when this is the outcome of an earlier call that was cut off, and nothing new was sent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recovered: Option<String>,
    /// Present when this payment was made in addition to an identical one within the last hour.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repeated: Option<String>,
    /// Present when part of an approval went unused and could not be taken back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allowance: Option<String>,
}

/// A write that passed its simulation, for a wallet or a Safe to sign.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Unsigned {
    /// Says that nothing was sent.
    pub message: String,
    /// What the transactions did in the simulation.
    pub terms: String,
    /// The account that must send them.
    pub from: Account,
    /// Any approvals and then the call, to send in this order.
    pub transactions: Vec<UnsignedTransaction>,
}

/// A transaction as wallets take it.
#[derive(Debug, Serialize, JsonSchema)]
pub struct UnsignedTransaction {
    /// The contract or the recipient.
    pub to: Account,
    /// The call, in hex.
    pub data: String,
    /// The chain's coin to send with it, in wei, as a decimal.
    pub value: String,
}

/// What a write moved of the tokens that it declared.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Transfers {
    /// What left the account.
    pub spent: Vec<Quantity>,
    /// What came to it.
    pub received: Vec<Quantity>,
}

/// An amount of a token.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Quantity {
    /// The token's address. Null for the chain's coin.
    pub token: Option<Account>,
    /// The token's symbol.
    pub symbol: String,
    /// In base units.
    pub raw: String,
    /// In whole tokens.
    pub human: String,
}

impl Quantity {
    /// So many base units of `token`.
    pub fn new(token: &Token, units: U256) -> Self {
        Self {
            token: (!token.is_native()).then_some(Account(token.address)),
            symbol: token.symbol.clone(),
            raw: units.to_string(),
            human: token.human(units),
        }
    }
}
