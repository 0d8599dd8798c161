//! The operator's limits on amounts, and the record of what the account has spent.
//!
//! A payment is recorded in full before it is sent, under the account's lock. Only a receipt, or
//! another transaction with its nonce, corrects that, so an unknown outcome counts as spent.

use std::collections::BTreeSet;
use std::time::SystemTime;

use alloy_primitives::{Address, B256, U256};
use serde::{Deserialize, Serialize};
use tool_runtime::{ErrorKind, Scope, ToolError};

use super::Writer;
use super::flows::Flows;
use super::outbox::Sent;
use super::plan::Plan;
use crate::chain::Token;
use crate::chain::wire::{Receipt, moved};

const SPENDING: &str = "spending";
const DAY_SECONDS: u64 = 86_400;

#[derive(Serialize, Deserialize)]
struct Spend {
    token: Address,
    units: U256,
    /// In Unix seconds.
    at: u64,
    /// The nonce and hash of its transaction, until that is mined.
    pending: Option<(u64, B256)>,
    /// The intent of its transaction, while the outcome is unknown. It has none once the node has refused it.
    intent: Option<B256>,
    /// It counts for nothing, and only keeps a redemption from being taken for an undeclared payment.
    #[serde(default)]
    is_exempt: bool,
}

/// The later of the two clocks, since an idle chain's stands still and a test chain's runs ahead.
fn now(block_time: u64) -> u64 {
    let clock = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    block_time.max(clock.as_secs())
}

impl Writer<'_> {
    pub(super) fn within_cap(self, token: &Token, units: U256) -> Result<(), ToolError> {
        match self
            .chain
            .max_amount
            .map(|cap| cap.as_limit(token.decimals))
        {
            Some(cap) if units > cap => {
                let (amount, cap) = (token.exactly(units), token.exactly(cap));
                let why = format!("{amount} is over the operator's cap of {cap} (MAX_AMOUNT)");
                Err(ToolError::new(ErrorKind::Denied, why))
            }
            _ => Ok(()),
        }
    }

    /// A refused transaction with this `nonce` is left out, and so is this write's own earlier attempt,
    /// since only one of the two can land.
    pub(super) async fn within_budget(
        self,
        plan: &Plan<'_>,
        nonce: u64,
        block_time: u64,
    ) -> Result<(), ToolError> {
        let Some(budget) = &self.chain.budget else {
            return Ok(());
        };
        let denied = |why| Err(ToolError::new(ErrorKind::Denied, why));
        let mut spends = self.recent_spends(block_time).await?;
        let intent = self.intent(plan);
        spends.retain(|spend| {
            spend.pending.is_none_or(|(taken, _)| taken != nonce)
                || spend.intent.is_some_and(|other| !intent.is(other))
        });
        for payment in plan.flows.payments() {
            let token = &payment.token;
            let Some(limit) = budget.limit(self.chain, token).await? else {
                return denied(format!(
                    "the operator's budget does not name {} ({}), so none may be spent (DAILY_BUDGET)",
                    token.symbol, token.address
                ));
            };
            let left = spends
                .iter()
                .filter(|spend| spend.token == token.address)
                .fold(limit, |left, spend| left.saturating_sub(spend.units));
            if payment.most > left {
                let [amount, left, limit] =
                    [payment.most, left, limit].map(|units| token.exactly(units));
                return denied(format!(
                    "{amount} is over the {left} left of the operator's budget of {limit} in 24 hours (DAILY_BUDGET)"
                ));
            }
        }
        Ok(())
    }

    /// Records even without a budget, since another process on the store may have one.
    pub(super) async fn record_spending(self, flows: &Flows, sent: &Sent) -> Result<(), ToolError> {
        let mut spends = self.recent_spends(sent.signed_time).await?;
        let declared = (flows.outflows.iter())
            .map(|out| (out.token.address, (!out.is_redemption).then_some(out.most)));
        // A write that declares nothing needs an entry too, so that its receipt is counted, and only once.
        let placeholder = flows.outflows.is_empty().then_some((Token::NATIVE, None));
        spends.extend(declared.chain(placeholder).map(|(token, units)| Spend {
            token,
            units: units.unwrap_or_default(),
            is_exempt: units.is_none(),
            at: now(sent.signed_time),
            pending: Some((sent.nonce, sent.hash)),
            intent: sent.intent,
        }));
        self.save_spends(spends).await
    }

    /// Corrects the record of the transaction `hash`, which has this receipt or will never have one.
    pub(super) async fn settle_spending(
        self,
        (nonce, hash): (u64, B256),
        receipt: Option<&Receipt>,
    ) -> Result<(), ToolError> {
        let mut spends = self.spends().await?;
        // A receipt also ends every other transaction with that nonce.
        let is_decided = |(n, h)| h == hash || (n == nonce && receipt.is_some());
        let mut decided: Vec<_> = spends
            .extract_if(.., |spend| spend.pending.is_some_and(is_decided))
            .collect();
        if decided.is_empty() {
            return Ok(());
        }
        let succeeded = receipt.filter(|receipt| !receipt.status.is_zero());
        decided.retain(|spend| spend.pending == Some((nonce, hash)));
        if let (Some(receipt), Some(first)) = (succeeded, decided.first()) {
            // The block may have moved a token that the simulation did not.
            let emitters = receipt.logs.iter().map(|log| log.address);
            let tokens = emitters.chain(decided.iter().map(|spend| spend.token));
            for token in BTreeSet::from_iter(tokens) {
                let logged = moved(&receipt.logs, token, |from, _| from == self.account());
                let units = match decided.iter().find(|spend| spend.token == token) {
                    Some(declared) if declared.is_exempt => U256::ZERO,
                    // The chain's coin moves without a log, and so may a faulty token.
                    Some(declared) if logged.is_zero() => declared.units,
                    _ => logged,
                };
                spends.extend((!units.is_zero()).then_some(Spend {
                    token,
                    units,
                    at: first.at,
                    pending: None,
                    intent: None,
                    is_exempt: false,
                }));
            }
        }
        self.save_spends(spends).await
    }

    /// Lets any write that takes the nonce of the refused transaction `sent` have its share of the budget.
    pub(super) async fn release_spending(self, sent: &Sent) -> Result<(), ToolError> {
        let mut spends = self.spends().await?;
        for spend in &mut spends {
            spend
                .intent
                .take_if(|_| spend.pending == Some((sent.nonce, sent.hash)));
        }
        self.save_spends(spends).await
    }

    async fn recent_spends(self, block_time: u64) -> Result<Vec<Spend>, ToolError> {
        let (mut spends, now) = (self.spends().await?, now(block_time));
        spends.retain(|spend| now.saturating_sub(spend.at) < DAY_SECONDS);
        Ok(spends)
    }

    async fn spends(self) -> Result<Vec<Spend>, ToolError> {
        let journal = self.ctx.journal(Scope::Store);
        Ok(journal.get(&self.key(SPENDING)).await?.unwrap_or_default())
    }

    /// Adds up each token's mined payments by the minute, which bounds the record.
    async fn save_spends(self, mut spends: Vec<Spend>) -> Result<(), ToolError> {
        let group = |spend: &Spend| (spend.token, spend.pending, spend.at / 60);
        spends.sort_by_key(group);
        spends.dedup_by(|later, kept| {
            let joins = group(later) == group(kept);
            if joins {
                (kept.units, kept.at) = (
                    kept.units.saturating_add(later.units),
                    kept.at.max(later.at),
                );
            }
            joins
        });
        let journal = self.ctx.journal(Scope::Store);
        journal.put(&self.key(SPENDING), &spends).await
    }
}
