//! Finding out what became of a signed transaction.

use std::time::{Duration, Instant};

use alloy_json_rpc::RpcRecv;
use alloy_primitives::{B256, Bytes, U64};
use backon::{BackoffBuilder, ExponentialBuilder};
use serde::Deserialize;
use serde::de::IgnoredAny;
use tool_runtime::ToolError;

use super::Writer;
use super::outbox::Sent;
use crate::chain::node::{Slot, refused};
use crate::chain::quote;
use crate::chain::wire::{Header, MinedTransaction, Receipt};

const PAUSES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(10))
    .with_max_delay(Duration::from_secs(2))
    .without_max_times();
/// With the pauses doubling, this rides out about a second without a node.
const MAX_FAILURES: u32 = 7;

pub(super) enum Fate {
    Mined(Receipt),
    /// The node will not take it, for this reason.
    Refused(String),
    /// The node has never seen it, or has dropped it.
    Lost,
    /// The base fee has risen above its offer.
    Outbid,
    /// Another transaction was mined with its nonce.
    Replaced {
        by: B256,
        is_copy: bool,
    },
    /// Its nonce is spent, and the node cannot say by what.
    Untraceable,
}

enum Sighting {
    Mined(Receipt),
    NonceSpent { head: u64 },
    Pending { outbid: bool },
    Unseen,
}

impl Writer<'_> {
    /// Waits for `sent` to settle. Given its bytes, sends them for as long as the node has not seen
    /// them, which is harmless to repeat. The error completes "it was signed, but …".
    pub(super) async fn track(self, sent: &Sent, raw: Option<&Bytes>) -> Result<Fate, String> {
        let started = Instant::now();
        let (mut pauses, mut to_send) = (PAUSES.build(), raw);
        let (mut failures, mut refusals, mut seen_spent, mut missed) = (0, 0, false, false);
        loop {
            let refusal = match to_send.take() {
                Some(raw) => self.broadcast(raw).await,
                None => None,
            };
            match self.look_for(sent).await {
                Ok(Sighting::Mined(receipt)) => return Ok(Fate::Mined(receipt)),
                // Once may only mean that it was mined between two requests of the batch.
                Ok(Sighting::NonceSpent { .. }) if !seen_spent => seen_spent = true,
                Ok(Sighting::NonceSpent { head }) => {
                    match self.spender_of_nonce(sent, head).await {
                        Ok(Some(mined)) if mined.hash == sent.hash => {}
                        Ok(Some(mined)) => {
                            return Ok(Fate::Replaced {
                                by: mined.hash,
                                is_copy: sent.is_copied_by(&mined),
                            });
                        }
                        Ok(None) | Err(_) => return Ok(Fate::Untraceable),
                    }
                }
                Ok(Sighting::Pending { outbid: true }) if raw.is_none() => return Ok(Fate::Outbid),
                Ok(Sighting::Pending { .. }) => failures = 0,
                Ok(Sighting::Unseen) if raw.is_none() && missed => return Ok(Fate::Lost),
                Ok(Sighting::Unseen) => {
                    // Once may only be a hiccup at a gateway.
                    refusals += u32::from(refusal.is_some());
                    if let Some(why) = refusal.filter(|_| refusals > 1) {
                        return Ok(Fate::Refused(why));
                    }
                    (to_send, missed) = (raw, true);
                }
                Err(error) if failures == MAX_FAILURES => return Err(error.message().to_owned()),
                Err(_) => failures += 1,
            }
            if started.elapsed() >= self.wallet.receipt_timeout {
                return Err(format!(
                    "it has no receipt after {:?}",
                    self.wallet.receipt_timeout
                ));
            }
            tokio::time::sleep(pauses.next().unwrap_or_default()).await;
        }
    }

    /// The node's reason, if it refuses. A lost reply is no refusal, and neither is "already known".
    async fn broadcast(self, raw: &Bytes) -> Option<String> {
        let mut batch = self.chain.batch();
        let accepted = batch.add::<IgnoredAny>("eth_sendRawTransaction", [raw]);
        batch.send().await.ok()?;
        let message = &accepted.get_or_refusal().await.ok()?.err()?.message;
        let words = message.to_ascii_lowercase();
        let may_have_it = ["already", "nonce too low", "timeout", "timed out"]
            .iter()
            .any(|sign| words.contains(sign));
        (!may_have_it).then(|| quote(message))
    }

    async fn look_for(self, sent: &Sent) -> Result<Sighting, ToolError> {
        let mut batch = self.chain.batch();
        let receipt = batch.add("eth_getTransactionReceipt", [sent.hash]);
        let known = batch.add::<Option<IgnoredAny>>("eth_getTransactionByHash", [sent.hash]);
        let count = batch.add::<U64>("eth_getTransactionCount", (self.wallet.address(), "latest"));
        let header = batch.add::<Header>("eth_getBlockByNumber", ("latest", false));
        batch.send().await?;
        if let Some(receipt) = indexed(receipt).await? {
            return Ok(Sighting::Mined(receipt));
        }
        let header = header.get().await?;
        Ok(if count.get().await?.to::<u64>() > sent.nonce {
            Sighting::NonceSpent {
                head: header.number.to(),
            }
        } else if indexed(known).await?.is_some() {
            Sighting::Pending {
                outbid: header
                    .base_fee_per_gas
                    .is_some_and(|base| base.to::<u128>() > sent.price.max_fee),
            }
        } else {
            Sighting::Unseen
        })
    }

    /// A missing receipt may only mean a lagging or pruned index, so a transaction counts as
    /// replaced only when its replacement is found. Bisects for the block that spent the nonce.
    async fn spender_of_nonce(
        self,
        sent: &Sent,
        head: u64,
    ) -> Result<Option<MinedTransaction>, ToolError> {
        #[derive(Debug, Deserialize)]
        struct Block {
            transactions: Vec<MinedTransaction>,
        }

        let account = self.wallet.address();
        let (mut free, mut spent) = (sent.signed_at, head);
        while free + 1 < spent {
            let middle = free.midpoint(spent);
            let count: U64 = self
                .chain
                .ask("eth_getTransactionCount", (account, U64::from(middle)))
                .await?;
            if count.to::<u64>() > sent.nonce {
                spent = middle
            } else {
                free = middle
            }
        }
        let block: Block = self
            .chain
            .ask("eth_getBlockByNumber", (U64::from(spent), true))
            .await?;
        Ok(block
            .transactions
            .into_iter()
            .find(|mined| mined.from == account && mined.nonce == Some(U64::from(sent.nonce))))
    }
}

/// While geth builds its index, it answers with an error where it would otherwise answer null.
async fn indexed<T: RpcRecv>(lookup: Slot<Option<T>>) -> Result<Option<T>, ToolError> {
    match lookup.get_or_refusal().await? {
        Ok(found) => Ok(found),
        Err(refusal) if refusal.message.contains("indexing is in progress") => Ok(None),
        Err(refusal) => Err(refused("to look the transaction up", &refusal)),
    }
}
