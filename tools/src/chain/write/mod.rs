//! The one path that every write takes:
//! check the chain id → simulate → preview and consent → sign → record → send → receipt → verify.

mod consent;
mod delivery;
mod fees;
mod lag;
mod outbox;
mod rehearsal;
mod tracking;

use alloy_consensus::TxEip1559;
use alloy_primitives::{Address, B256, U256, keccak256};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;
use tool_runtime::{ErrorKind, ToolContext, ToolError};

pub use self::delivery::Delivery;
use self::outbox::{Outbox, Sent, Stage};
use self::rehearsal::AMPLE_GAS;
use super::node::Batch;
use super::read::revert_reason;
use super::wire::{Call, Log, Receipt};
use super::{Answers, Chain, IERC20, Origin, Reads, Wallet};

/// What a write would send.
pub(crate) struct Plan {
    /// A verb, such as `deposit`. With the call and the user, it is how a retry is recognised.
    pub action: &'static str,
    pub call: Call,
    /// Whether doing it again would pay again, rather than find nothing left to do.
    pub is_payment: bool,
    pub approval: Option<Approval>,
    /// Read before and after the call in each simulation.
    pub probes: Reads,
}

impl Plan {
    pub fn new(action: &'static str, call: Call, probes: Reads) -> Self {
        Self {
            action,
            call,
            is_payment: false,
            approval: None,
            probes,
        }
    }
}

/// The allowance that the call needs.
pub(crate) struct Approval {
    pub token: Address,
    pub spender: Address,
    pub value: U256,
}

impl Approval {
    fn call(&self) -> Call {
        Call::new(
            self.token,
            &IERC20::approveCall {
                spender: self.spender,
                value: self.value,
            },
        )
    }
}

/// What an approver is asked to agree to.
pub(crate) struct Terms {
    pub summary: String,
    /// What a payment brings in. Nothing is signed if it has fallen by over 1% since consent.
    pub proceeds: U256,
}

impl From<String> for Terms {
    fn from(summary: String) -> Self {
        Self {
            summary,
            proceeds: U256::ZERO,
        }
    }
}

/// The judgements that are particular to one kind of write.
pub(crate) trait Operation: Sync {
    type Effect: Send;

    /// Refuses for a reason that is clearer than the revert would be.
    fn check(&self, _before: &Answers) -> Result<(), ToolError> {
        Ok(())
    }

    /// What a revert means here, if its own words do not say.
    fn interpret(&self, _revert: &str, _before: &Answers) -> Option<&'static str> {
        None
    }

    /// What the transaction achieved. It judges the simulation and then the receipt, from logs
    /// alone, since those are exact and still there when a retry comes a week later.
    fn effect(&self, logs: &[Log]) -> Result<Self::Effect, String>;

    /// Describes the simulated outcome, or refuses one that does harm.
    fn terms(
        &self,
        effect: &Self::Effect,
        before: &Answers,
        after: &Answers,
    ) -> Result<Terms, ToolError>;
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
    /// Where it was mined.
    pub chain: Origin,
}

/// Everything that a write needs.
#[derive(Clone, Copy)]
pub(crate) struct Writer<'a> {
    pub chain: &'a Chain,
    pub wallet: &'a Wallet,
    pub delivery: Option<&'a Delivery>,
    pub ctx: &'a ToolContext,
}

impl Writer<'_> {
    pub async fn write<O: Operation>(
        self,
        plan: Plan,
        operation: &O,
    ) -> Result<(O::Effect, Transaction), ToolError> {
        let intent = self.intent(&plan);

        // A retry must find its transaction before simulating, or it would be judged on the state
        // that its own first attempt left behind.
        let mut tip_floor = 0;
        if Outbox::has_entries(self).await? {
            let mut outbox = Outbox::lock(self).await?;
            if let Some(receipt) = outbox.follow_up(intent).await? {
                return self.conclude(outbox, &plan, operation, receipt, true).await;
            }
            tip_floor = outbox.tip_floor;
        }

        // The account is not locked while someone decides, so the rehearsal is repeated afterwards.
        let shown = self
            .rehearse(&plan, operation, AMPLE_GAS)
            .await
            .map_err(nothing_sent)?;
        let budget = shown
            .fees(tip_floor)
            .budget(shown.gas_with_approval(), self.wallet.max_fee)
            .map_err(nothing_sent)?;
        self.ask_consent(&plan, &shown, budget).await?;

        let mut outbox = Outbox::lock(self).await?;
        if let Some(receipt) = outbox.follow_up(intent).await? {
            return self.conclude(outbox, &plan, operation, receipt, true).await;
        }
        let current = self
            .rehearse_caught_up(&plan, operation, &shown)
            .await
            .map_err(nothing_sent)?;
        let mut nonce = current
            .next_nonce(outbox.abandoned_nonce())
            .map_err(nothing_sent)?;
        let price = current
            .fees(outbox.tip_floor)
            .price(current.gas_needed(), budget, current.balance)
            .map_err(nothing_sent)?;

        let mut sign = |call: &Call, gas_limit, action: &str, intent: Option<B256>| {
            let (hash, raw) = self.wallet.sign(TxEip1559 {
                chain_id: self.wallet.chain_id,
                nonce,
                gas_limit,
                max_fee_per_gas: price.max_fee,
                max_priority_fee_per_gas: price.tip,
                to: call.to.into(),
                input: call.data.clone(),
                ..TxEip1559::default()
            })?;
            let is_payment = plan.is_payment && intent.is_some();
            let (action, call, signed_at) = (
                action.to_owned(),
                call.clone(),
                current.origin.block.saturating_sub(1),
            );
            let sent = Sent {
                intent,
                is_payment,
                action,
                call,
                nonce,
                price,
                hash,
                signed_at,
                signed_time: current.timestamp,
                stage: Stage::InFlight,
            };
            nonce += 1;
            Ok::<_, ToolError>((sent, raw))
        };
        if let Some(approval) = plan.approval.as_ref().filter(|_| current.needs_approval) {
            let receipt = outbox
                .send(sign(
                    &approval.call(),
                    current.approval_gas,
                    "approve",
                    None,
                )?)
                .await?;
            outbox.forget(receipt.transaction_hash).await?;
            self.succeeded(&approval.call(), &receipt).await?;
        }
        let receipt = outbox
            .send(sign(&plan.call, current.gas, plan.action, Some(intent))?)
            .await?;
        self.conclude(outbox, &plan, operation, receipt, false)
            .await
    }

    /// Names a record or a lock of this account on this chain.
    fn key(self, kind: &str) -> String {
        format!(
            "{kind}:{}:{}",
            self.chain.realm(self.wallet.chain_id),
            self.wallet.address()
        )
    }

    fn intent(self, plan: &Plan) -> B256 {
        let caller = self.ctx.caller();
        keccak256(json!([caller.app_id(), caller.user_id(), plan.action, plan.call]).to_string())
    }

    /// Verifies the effect. The record goes last: until then, a crash leaves it for the retry.
    async fn conclude<O: Operation>(
        self,
        mut outbox: Outbox<'_>,
        plan: &Plan,
        operation: &O,
        receipt: Receipt,
        recovered: bool,
    ) -> Result<(O::Effect, Transaction), ToolError> {
        let hash = receipt.transaction_hash;
        let effect = self.succeeded(&plan.call, &receipt).await.and_then(|()| {
            let failure = |why| {
                ToolError::failed(format!(
                    "transaction {hash} was mined, but did not do its job: {why}"
                ))
            };
            operation.effect(&receipt.logs).map_err(failure)
        });
        let repeated = self.repetition(plan, Some(hash)).await;
        let transaction = Transaction {
            repeated: repeated.unwrap_or_default(),
            tx: hash.to_string(),
            gas_used: receipt.gas_used.to(),
            recovered: recovered.then(|| "An identical earlier call was cut off. This is its outcome; nothing new was sent.".to_owned()),
            chain: self.chain.origin(self.wallet.chain_id, receipt.block_number),
        };
        // Once the record may be gone, an interruption must not invite a retry.
        self.ctx.if_interrupted(match &effect {
            Ok(_) => ToolError::new(
                ErrorKind::Cancelled,
                format!("the call was cut off, but transaction {hash} succeeded: do not repeat it"),
            ),
            Err(error) => error.clone(),
        });
        // The outcome is known, so a store that fails now must not hide it. A record that stays
        // only makes the next identical call report this transaction instead of sending one.
        let paid = plan.is_payment && effect.is_ok();
        if paid {
            let _ = self.remember_payment(plan, hash).await;
        }
        match self.delivery.filter(|_| paid) {
            Some(delivery) => delivery.hold(outbox.park(hash)).await,
            // Nobody will hear this result, so it stays on record for the retry.
            None if paid && self.ctx.is_abandoned() => {}
            None => drop(outbox.forget(hash).await),
        }
        Ok((effect?, transaction))
    }

    async fn succeeded(self, call: &Call, receipt: &Receipt) -> Result<(), ToolError> {
        if !receipt.status.is_zero() {
            return Ok(());
        }
        // A receipt holds no reason, but making the call again at its block usually gives it.
        let mut batch = Batch::default();
        let replay = batch.add::<String>(
            "eth_call",
            json!([
                call.sent_by(self.wallet.address(), AMPLE_GAS),
                receipt.block_number
            ]),
        );
        let replies = self.chain.send(batch).await.ok();
        let reason =
            replies.and_then(|replies| revert_reason(replies.get_or_refusal(replay).ok()?.err()?));
        let (hash, reason) = (
            receipt.transaction_hash,
            reason
                .map(|reason| format!(": {reason}"))
                .unwrap_or_default(),
        );
        Err(ToolError::failed(format!(
            "transaction {hash} reverted{reason}. Only its gas was spent"
        )))
    }
}

fn nothing_sent(error: ToolError) -> ToolError {
    ToolError::new(
        error.kind(),
        format!("{}. Nothing was sent", error.message()),
    )
}
