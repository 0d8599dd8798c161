//! The record of signed transactions whose outcome no call has returned yet.
//!
//! Two rules make a retry safe. A transaction is recorded before it is sent, and forgotten only
//! when its outcome is returned or another has provably taken its nonce. And while one could still
//! be mined, nothing is signed with any nonce but its own.

use alloy_primitives::{Address, B256, Bytes};
use serde::{Deserialize, Serialize};
use tool_runtime::{Effect, ErrorKind, Scope, ToolError};

use super::account_lock::AccountLock;
use super::fees::Price;
use super::intent::Intent;
use super::plan::Plan;
use super::tracking::Fate;
use super::{Writer, nothing_sent};
use crate::chain::Reads;
use crate::chain::wire::{Call, Receipt};

pub(super) const OUTBOX: &str = "outbox";
/// How long after signing an identical call is still a retry, for a write that is not a payment.
const RETRY_WINDOW_SECONDS: u64 = 600;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Sent {
    /// What a retry is recognised by. An approval has none: the allowance shows whether it landed.
    pub intent: Option<B256>,
    pub is_payment: bool,
    pub action: String,
    pub call: Call,
    pub nonce: u64,
    pub price: Price,
    pub hash: B256,
    /// What tells it from the same call signed by another store.
    pub tag: Option<Address>,
    /// A block at which the nonce was still free.
    pub signed_at: u64,
    /// The chain's time at signing, in Unix seconds.
    pub signed_time: u64,
    pub stage: Stage,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Stage {
    InFlight,
    /// Refused, lost or outbid. It could yet be mined, until the next write takes its nonce.
    Abandoned,
    /// Its nonce is spent, and it waits for the retry that will report it.
    Unclaimed,
}

impl Sent {
    fn has(&self, intent: Intent) -> bool {
        self.intent.is_some_and(|stored| intent.is(stored))
    }

    fn outcome_unknown(&self, why: &str) -> ToolError {
        let (hash, action) = (self.hash, &self.action);
        let advice = "Call again with the same arguments and no idempotency key: that follows this transaction up and cannot pay twice";
        unknown(format!(
            "transaction {hash} ({action}) was signed, but {why}. {advice}"
        ))
    }
}

fn unknown(what: String) -> ToolError {
    ToolError::new(
        ErrorKind::OutcomeUnknown,
        format!("outcome unknown: {what}"),
    )
    .with_effect(Effect::Unknown)
}

/// One account's record, held under the lock that every process on the store respects.
pub(super) struct Outbox<'a> {
    writer: Writer<'a>,
    entries: Vec<Sent>,
    /// The least tip that replaces an outbid transaction.
    pub tip_floor: u128,
    _lock: AccountLock,
}

async fn load(writer: Writer<'_>) -> Result<Vec<Sent>, ToolError> {
    Ok(writer
        .ctx
        .journal(Scope::Store)
        .get(&writer.key(OUTBOX))
        .await?
        .unwrap_or_default())
}

impl<'a> Outbox<'a> {
    /// Whether to settle before the first simulation. An urgent write does not wait twice for
    /// the transactions of others.
    pub async fn must_settle(writer: Writer<'a>, plan: &Plan<'_>) -> Result<bool, ToolError> {
        let intent = writer.intent(plan);
        let matters = |sent: &Sent| !plan.is_urgent || sent.has(intent);
        Ok(load(writer).await?.iter().any(matters))
    }

    /// Takes the lock and settles what earlier calls left behind. Also gives the receipt if one of
    /// them had the same intent.
    pub async fn settle(
        writer: Writer<'a>,
        plan: &Plan<'_>,
    ) -> Result<(Self, Option<Receipt>), ToolError> {
        let (lock, intent) = (
            writer.lock_account(plan.is_urgent).await,
            writer.intent(plan),
        );
        let mut outbox = Self {
            writer,
            _lock: lock.map_err(nothing_sent)?,
            entries: load(writer).await.map_err(nothing_sent)?,
            tip_floor: 0,
        };
        let receipt = outbox.follow_up(intent).await.map_err(nothing_sent)?;
        Ok((outbox, receipt))
    }

    pub fn abandoned_nonce(&self) -> Option<u64> {
        self.entries
            .iter()
            .find(|sent| sent.stage == Stage::Abandoned)
            .map(|sent| sent.nonce)
    }

    /// A transaction that never arrived is not sent again, since its simulation and its consent are stale.
    async fn follow_up(&mut self, intent: Intent) -> Result<Option<Receipt>, ToolError> {
        let mut claimed = None;
        for mut sent in self.entries.clone() {
            let (recorded_as, is_ours) = (sent.hash, sent.has(intent));
            if sent.stage == Stage::Unclaimed && sent.is_payment && !is_ours {
                continue;
            }
            if is_ours {
                self.writer
                    .ctx
                    .if_interrupted(sent.outcome_unknown("the call was cut off"));
            }
            let fate = self
                .fate(&mut sent, None)
                .await
                .map_err(|why| match is_ours {
                    true => sent.outcome_unknown(&why),
                    false => ToolError::failed(format!(
                        "the earlier transaction {} must settle first, and {why}",
                        sent.hash
                    )),
                })?;
            let stage = match fate {
                Fate::Mined(receipt) if is_ours && self.still_answers(&sent).await? => {
                    claimed = Some(receipt);
                    Some(Stage::Unclaimed)
                }
                Fate::Mined(_) | Fate::Untraceable if sent.is_payment => {
                    if is_ours {
                        sent.stage = Stage::Unclaimed;
                        self.update(recorded_as, Some(sent.clone())).await?;
                        return Err(self.untraceable(&sent));
                    }
                    Some(Stage::Unclaimed)
                }
                Fate::Mined(_) | Fate::Untraceable | Fate::Replaced { .. } => None,
                // A node that lags behind the one that saw it mined proves nothing.
                Fate::Refused(_) | Fate::Lost | Fate::Outbid
                    if sent.stage == Stage::Unclaimed && is_ours =>
                {
                    return Err(sent.outcome_unknown("the node no longer shows it"));
                }
                Fate::Refused(_) | Fate::Lost => Some(Stage::Abandoned),
                Fate::Outbid => {
                    // Nodes replace a transaction for a tenth more.
                    self.tip_floor = self
                        .tip_floor
                        .max(sent.price.tip.saturating_add(sent.price.tip / 8 + 1));
                    Some(Stage::Abandoned)
                }
            };
            self.update(recorded_as, stage.map(|stage| Sent { stage, ..sent }))
                .await?;
        }
        Ok(claimed)
    }

    /// Whether `sent` answers an identical call made now. Yesterday's deleverage does nothing for
    /// today's risk, whereas a payment must not be repeated however late its retry comes.
    async fn still_answers(&self, sent: &Sent) -> Result<bool, ToolError> {
        if sent.is_payment {
            return Ok(true);
        }
        let head = self.writer.chain.read_latest(&Reads::new()).await?;
        Ok(head.timestamp().saturating_sub(sent.signed_time) < RETRY_WINDOW_SECONDS)
    }

    /// Records, sends and waits for the receipt. The record stays until [`forget`](Self::forget).
    pub async fn send(&mut self, (mut sent, raw): (Sent, Bytes)) -> Result<Receipt, ToolError> {
        let recorded_as = sent.hash;
        self.writer
            .ctx
            .if_interrupted(sent.outcome_unknown("the call was cut off"));
        self.update(recorded_as, Some(sent.clone()))
            .await
            .map_err(nothing_sent)?;
        let unsent = |message| Err(ToolError::failed(message).with_effect(Effect::Nothing));
        match self
            .fate(&mut sent, Some(&raw))
            .await
            .map_err(|why| sent.outcome_unknown(&why))?
        {
            Fate::Mined(receipt) => {
                self.entries.retain(|other| other.nonce != sent.nonce);
                self.entries.push(sent);
                Ok(receipt)
            }
            // A record that cannot be updated now is settled by the next write.
            Fate::Refused(why) => {
                sent.stage = Stage::Abandoned;
                let _ = self.update(recorded_as, Some(sent)).await;
                unsent(format!(
                    "the node refused the transaction: {why}. Calling again is safe"
                ))
            }
            Fate::Replaced { by, .. } => {
                let _ = self.update(recorded_as, None).await;
                unsent(format!(
                    "transaction {by} took this one's nonce, so it will never run. See what that one did before calling again"
                ))
            }
            Fate::Lost | Fate::Outbid | Fate::Untraceable => {
                Err(sent.outcome_unknown("the node has no receipt for it"))
            }
        }
    }

    /// Drops a mined transaction's record, because its outcome is about to be returned.
    pub async fn forget(&mut self, hash: B256) -> Result<(), ToolError> {
        self.update(hash, None).await
    }

    /// Tracks `sent`, or the copy with a higher fee that someone's wallet has replaced it with.
    async fn fate(&self, sent: &mut Sent, raw: Option<&Bytes>) -> Result<Fate, String> {
        let signed = (sent.nonce, sent.hash);
        let fate = match self.writer.track(sent, raw).await? {
            Fate::Replaced { by, is_copy: true }
                if self.entries.iter().all(|other| other.hash != by) =>
            {
                sent.hash = by;
                self.writer.track(sent, None).await?
            }
            fate => fate,
        };
        // A store that fails now must not hide the outcome. The spending then stays counted in full.
        match &fate {
            _ if sent.stage == Stage::Unclaimed => {}
            Fate::Mined(receipt) => {
                let _ = self.writer.remember_mined(sent.nonce).await;
                let _ = self.writer.settle_spending(signed, Some(receipt)).await;
            }
            Fate::Replaced { .. } => drop(self.writer.settle_spending(signed, None).await),
            Fate::Refused(_) => drop(self.writer.release_spending(sent).await),
            _ => {}
        }
        Ok(fate)
    }

    fn untraceable(&self, sent: &Sent) -> ToolError {
        let (hash, key) = (sent.hash, self.writer.key(OUTBOX));
        unknown(format!(
            "the nonce of transaction {hash} is spent, but the node cannot say by what. An identical call is refused \
             until a node with that history is used, or an operator checks it and deletes the journal entry {key}"
        ))
    }

    async fn update(&mut self, hash: B256, replacement: Option<Sent>) -> Result<(), ToolError> {
        self.entries.retain(|sent| sent.hash != hash);
        self.entries.extend(replacement);
        let (journal, key) = (
            self.writer.ctx.journal(Scope::Store),
            self.writer.key(OUTBOX),
        );
        match self.entries.is_empty() {
            true => journal.remove(&key).await,
            false => journal.put(&key, &self.entries).await,
        }
    }
}
