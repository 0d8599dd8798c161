//! The one path that every write takes:
//! follow up → simulate → consent → simulate again → sign → record → send → receipt → verify.
//!
//! Every error that leaves it states its [`Effect`].

mod allowance;
mod consent;
mod fees;
mod lag;
mod outbox;
mod plan;
mod repeats;
mod signing;
mod simulation;
mod tracking;

use alloy_primitives::{B256, U256, keccak256};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;
use tool_runtime::{Effect, ErrorKind, ToolContext, ToolError};

use self::outbox::Outbox;
pub(crate) use self::plan::{Approval, Guard, Impact, Operation, Payment, Plan};
use self::simulation::AMPLE_GAS;
use super::read::revert_reason;
use super::wire::{Call, Receipt};
use super::{Chain, Origin, Wallet};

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
    chain: &'a Chain,
    pub wallet: &'a Wallet,
    ctx: &'a ToolContext,
}

impl<'a> Writer<'a> {
    /// From here until something is signed, a call that is cut off is known to have done nothing.
    pub fn new(chain: &'a Chain, wallet: &'a Wallet, ctx: &'a ToolContext) -> Self {
        let cut_off = ToolError::new(ErrorKind::Cancelled, "the call was cancelled or timed out");
        ctx.if_interrupted(nothing_sent(cut_off));
        Self { chain, wallet, ctx }
    }

    pub async fn write<O: Operation>(
        self,
        plan: &Plan<'_>,
        operation: &O,
    ) -> Result<(O::Outcome, Transaction), ToolError> {
        let intent = self.intent(plan);

        // A retry must find its transaction before simulating, or it would be judged on the state
        // that its own first attempt left behind.
        let mut tip_floor = 0;
        if Outbox::has_entries(self).await.map_err(nothing_sent)? {
            let (mut outbox, earlier) = Outbox::settle(self, intent).await?;
            if let Some(receipt) = earlier {
                return self
                    .conclude(&mut outbox, plan, operation, receipt, None)
                    .await;
            }
            tip_floor = outbox.tip_floor;
        }

        // The account is not locked while someone decides, so every check is repeated afterwards.
        let consent = self.ask_consent(plan, operation, tip_floor).await?;
        let (mut outbox, earlier) = Outbox::settle(self, intent).await?;
        if let Some(receipt) = earlier {
            return self
                .conclude(&mut outbox, plan, operation, receipt, None)
                .await;
        }
        let ready = self.get_ready(&outbox, plan, operation, &consent).await;
        let ready = ready.map_err(nothing_sent)?;
        match plan.approval.filter(|_| ready.simulation.needs_approval) {
            Some(approval) => {
                self.approve_and_send(&mut outbox, plan, operation, consent, approval, ready)
                    .await
            }
            None => {
                self.send(&mut outbox, plan, operation, &consent, &ready)
                    .await
            }
        }
    }

    async fn send<O: Operation>(
        self,
        outbox: &mut Outbox<'_>,
        plan: &Plan<'_>,
        operation: &O,
        consent: &consent::Consent,
        ready: &signing::Ready,
    ) -> Result<(O::Outcome, Transaction), ToolError> {
        let (mut sent, raw) = self.sign(ready, &plan.call, ready.simulation.gas, plan.action)?;
        (sent.intent, sent.is_payment) = (Some(self.intent(plan)), plan.payment.is_some());
        let receipt = outbox.send((sent, raw)).await?;
        self.conclude(
            outbox,
            plan,
            operation,
            receipt,
            Some(consent.least_proceeds()),
        )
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
        let mut intent = json!([caller.app_id(), caller.user_id(), plan.action, plan.call]);
        // The hash is stored, so it must not depend on the order of any fields.
        intent.sort_all_objects();
        keccak256(intent.to_string())
    }

    /// Verifies the outcome. `least_proceeds` is `None` for the transaction of an earlier call.
    async fn conclude<O: Operation>(
        self,
        outbox: &mut Outbox<'_>,
        plan: &Plan<'_>,
        operation: &O,
        receipt: Receipt,
        least_proceeds: Option<U256>,
    ) -> Result<(O::Outcome, Transaction), ToolError> {
        let hash = receipt.transaction_hash;
        if let Err(reverted) = self.succeeded(&plan.call, &receipt).await {
            let _ = outbox.forget(hash).await;
            return Err(reverted);
        }
        let mut outcome = operation.outcome(&receipt.logs);
        let mut summary = "succeeded".to_owned();
        if let (Ok(achieved), Some(payment)) = (&outcome, plan.payment) {
            let proceeds = operation.proceeds(achieved);
            summary = format!("brought {}", payment.brings.exactly(proceeds));
            if let Some(least) = least_proceeds.filter(|least| proceeds < *least) {
                let least = payment.brings.exactly(least);
                outcome = Err(format!(
                    "it {summary}, where consent was for at least {least}"
                ));
            }
        }
        if let Err(why) = &outcome {
            summary = format!("was mined, but did not do its job: {why}");
        }
        let done = |kind, message| ToolError::new(kind, message).with_effect(Effect::Done);
        self.ctx.if_interrupted(done(
            ErrorKind::Cancelled,
            format!("the call was cut off, but transaction {hash} {summary}"),
        ));
        // The outcome is known, so a store that fails now must not hide it. The outbox lets go
        // last, so that a retry always finds the payment in one record or the other.
        let repeated = self.remember_payment(plan, hash, &summary).await;
        if repeated.is_ok() {
            let _ = outbox.forget(hash).await;
        }
        let transaction = Transaction {
            tx: hash.to_string(),
            gas_used: receipt.gas_used.to(),
            recovered: least_proceeds.is_none().then(|| "An identical earlier call was cut off. This is its outcome; nothing new was sent.".to_owned()),
            repeated: repeated.unwrap_or_default(),
            chain: self.chain.origin(self.wallet.chain_id, receipt.block_number),
        };
        let failure = |_| done(ErrorKind::Failed, format!("transaction {hash} {summary}"));
        Ok((outcome.map_err(failure)?, transaction))
    }

    async fn succeeded(self, call: &Call, receipt: &Receipt) -> Result<(), ToolError> {
        if !receipt.status.is_zero() {
            return Ok(());
        }
        // A receipt holds no reason, but making the call again at its block usually gives it.
        let mut batch = self.chain.batch();
        let call = call.sent_by(self.wallet.address(), AMPLE_GAS);
        let replay = batch.add::<String>("eth_call", json!([call, receipt.block_number]));
        let replayed = async {
            batch
                .send()
                .await
                .ok()
                .and(replay.get_or_refusal().await.ok())
        };
        let reason = (replayed.await)
            .and_then(|replayed| revert_reason(&replayed.err()?))
            .map(|reason| format!(": {reason}"))
            .unwrap_or_default();
        let hash = receipt.transaction_hash;
        let message = format!("transaction {hash} reverted{reason}. Only its gas was spent");
        Err(ToolError::failed(message).with_effect(Effect::Nothing))
    }
}

/// Marks an error that came before the write's own transaction was sent.
pub(crate) fn nothing_sent(error: ToolError) -> ToolError {
    match error.kind() {
        ErrorKind::OutcomeUnknown => error,
        ErrorKind::InvalidArguments => error.with_effect(Effect::Nothing),
        kind => ToolError::new(kind, format!("{}. Nothing was sent", error.message()))
            .with_effect(Effect::Nothing)
            .with_source(error),
    }
}
