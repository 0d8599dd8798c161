//! The one path that every write takes:
//! follow up → simulate → consent → simulate again → sign → record → send → receipt → verify.
//!
//! Every error that leaves it states its [`Effect`].

mod account_lock;
mod allowance;
mod consent;
mod fees;
mod flows;
mod intent;
mod lag;
mod outbox;
mod plan;
mod repeats;
mod rollup;
mod scenario;
mod sequence;
mod signing;
mod simulation;
mod spending;
mod submission;
mod tracking;
mod verdict;

use alloy_primitives::{Address, Log, U256};
use alloy_sol_types::SolCall;
use tool_runtime::{Effect, ErrorKind, ToolContext, ToolError};

pub use self::flows::Effects;
use self::outbox::Outbox;
use self::plan::Plan;
pub use self::plan::{Guard, Impact, Simulated, Write};
use self::sequence::NO_SIMULATION;
use self::simulation::AMPLE_GAS;
pub use self::submission::{
    Quantity, Submission, Transaction, Transfers, Unsigned, UnsignedTransaction,
};
use super::read::revert_reason;
use super::wire::{Call, Receipt};
use super::{Chain, Token, Wallet};

const NO_WALLET: &str =
    "set PRIVATE_KEY (or KEYSTORE), or SIGNER_ADDRESS for unsigned transactions";

/// One call's means to write. Each of its errors states its [`Effect`].
#[derive(Clone, Copy)]
pub struct Writer<'a> {
    chain: &'a Chain,
    wallet: &'a Wallet,
    ctx: &'a ToolContext,
}

impl Chain {
    /// Begins a write. From here until something is signed, a call that is cut off is known to have done nothing.
    pub fn writer<'a>(&'a self, ctx: &'a ToolContext) -> Result<Writer<'a>, ToolError> {
        let cut_off = ToolError::new(ErrorKind::Cancelled, "the call was cancelled or timed out");
        ctx.if_interrupted(nothing_sent(cut_off));
        let unset = || ToolError::failed(format!("this needs the operator to {NO_WALLET}"));
        let wallet = self.wallet.as_ref().ok_or_else(|| nothing_sent(unset()))?;
        Ok(Writer {
            chain: self,
            wallet,
            ctx,
        })
    }

    /// Why tools that write cannot be offered, if they cannot.
    pub fn write_hint(&self) -> Option<&'static str> {
        match self.wallet {
            None => Some(NO_WALLET),
            Some(_) => self.learnt.lacks_simulation.get().map(|()| NO_SIMULATION),
        }
    }
}

impl Writer<'_> {
    /// The account that signs and pays.
    pub fn account(self) -> Address {
        self.wallet.address()
    }

    /// As [`Chain::token`], before the write: an error says that nothing was sent.
    pub async fn token(self, address: Address) -> Result<Token, ToolError> {
        self.chain.token(address).await.map_err(nothing_sent)
    }

    /// As [`Chain::call`], before the write: an error says that nothing was sent.
    pub async fn call<C: SolCall>(
        self,
        contract: Address,
        call: C,
    ) -> Result<C::Return, ToolError> {
        self.chain.call(contract, call).await.map_err(nothing_sent)
    }

    /// Simulates the write, asks for consent, sends it once and verifies its receipt. For an
    /// account that signs elsewhere, it simulates and returns the unsigned transactions.
    pub async fn send<T>(self, write: Write<'_, T>) -> Result<Submission<T>, ToolError> {
        let (write, plan) = (&write, &write.plan);
        plan.flows.validate().map_err(nothing_sent)?;
        if !self.wallet.can_sign() {
            return self.prepare(write).await;
        }

        // A retry must find its transaction before simulating, or it would be judged on the state
        // that its own first attempt left behind.
        let mut tip_floor = 0;
        if Outbox::must_settle(self, plan)
            .await
            .map_err(nothing_sent)?
        {
            let (mut outbox, earlier) = Outbox::settle(self, plan).await?;
            if let Some(receipt) = earlier {
                return self.conclude(&mut outbox, write, receipt, None).await;
            }
            tip_floor = outbox.tip_floor;
        }

        // The account is not locked while someone decides, so every check is repeated afterwards.
        let consent = self.ask_consent(write, tip_floor).await?;
        let (mut outbox, earlier) = Outbox::settle(self, plan).await?;
        if let Some(receipt) = earlier {
            return self.conclude(&mut outbox, write, receipt, None).await;
        }
        let expected = consent.shown.expected_next();
        let ready = self.get_ready(&outbox, write, &consent, expected).await;
        let ready = ready.map_err(nothing_sent)?;
        match ready.simulation.approvals.is_empty() {
            true => self.submit(&mut outbox, write, &consent, &ready).await,
            false => {
                self.approve_and_send(&mut outbox, write, consent, ready)
                    .await
            }
        }
    }

    async fn submit<T>(
        self,
        outbox: &mut Outbox<'_>,
        write: &Write<'_, T>,
        consent: &consent::Consent,
        ready: &signing::Ready,
    ) -> Result<Submission<T>, ToolError> {
        let (plan, gas) = (&write.plan, ready.simulation.gas);
        let (mut sent, raw) = self.sign(ready, &plan.call(), gas, plan.action).await?;
        (sent.intent, sent.is_payment) = (Some(self.intent(plan).hash), plan.is_payment);
        let recorded = self.record_spending(&plan.flows, &sent).await;
        recorded.map_err(nothing_sent)?;
        let receipt = outbox.send((sent, raw)).await?;
        self.conclude(outbox, write, receipt, Some(consent.least_proceeds()))
            .await
    }

    /// Names a record or a lock of this account on this chain.
    fn key(self, kind: &str) -> String {
        let realm = self.chain.realm(self.chain.known_id());
        format!("{kind}:{realm}:{}", self.account())
    }

    fn effects<'e>(self, plan: &'e Plan, logs: &'e [Log]) -> Effects<'e> {
        let (account, flows) = (self.account(), &plan.flows);
        Effects {
            logs,
            account,
            flows,
        }
    }

    /// Verifies the outcome. `least_proceeds` is `None` for the transaction of an earlier call.
    async fn conclude<T>(
        self,
        outbox: &mut Outbox<'_>,
        write: &Write<'_, T>,
        receipt: Receipt,
        least_proceeds: Option<Vec<U256>>,
    ) -> Result<Submission<T>, ToolError> {
        let (plan, hash) = (&write.plan, receipt.transaction_hash);
        if let Err(reverted) = self.succeeded(&plan.call(), &receipt).await {
            let _ = outbox.forget(hash).await;
            return Err(reverted);
        }
        let verified = self.verify(
            write,
            &receipt,
            least_proceeds.as_deref().unwrap_or_default(),
        );
        let summary = match &verified {
            Ok((_, summary)) => summary.clone(),
            Err(why) => format!("was mined, but did not do its job: {why}"),
        };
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
        let failure = |_| done(ErrorKind::Failed, format!("transaction {hash} {summary}"));
        Ok(Submission {
            sent: true,
            outcome: Some(verified.map_err(failure)?.0),
            transaction: Some(Transaction {
                tx: hash.to_string(),
                gas_used: receipt.gas_used.to(),
                recovered: least_proceeds.is_none().then(|| "An identical earlier call was cut off. This is its outcome; nothing new was sent.".to_owned()),
                repeated: repeated.unwrap_or_default(),
                allowance: None,
            }),
            unsigned: None,
            chain: self.chain.origin(self.chain.known_id(), receipt.block_number),
        })
    }

    /// The receipt's outcome, with words that complete "the transaction …".
    fn verify<T>(
        self,
        write: &Write<'_, T>,
        receipt: &Receipt,
        least_proceeds: &[U256],
    ) -> Result<(T, String), String> {
        let (flows, effects) = (&write.plan.flows, self.effects(&write.plan, &receipt.logs));
        // A receipt does not say how large the allowances were before it.
        let allowances = flows.approvals().into_iter();
        effects.verify(&Vec::from_iter(allowances.map(|it| it.of(U256::MAX))))?;
        let outcome = write.achieved(&effects)?;
        let mut brought = Vec::new();
        for (index, inflow) in flows.inflows.iter().enumerate() {
            let (token, units) = (&inflow.token, effects.received(&inflow.token));
            if let Some(least) = least_proceeds.get(index).filter(|least| units < **least) {
                let (units, least) = (token.exactly(units), token.exactly(*least));
                return Err(format!(
                    "it brought {units}, where consent was for at least {least}"
                ));
            }
            brought.push(token.exactly(units));
        }
        Ok(match brought.is_empty() {
            true => (outcome, "succeeded".to_owned()),
            false => (outcome, format!("brought {}", brought.join(" and "))),
        })
    }

    async fn succeeded(self, call: &Call, receipt: &Receipt) -> Result<(), ToolError> {
        if !receipt.status.is_zero() {
            return Ok(());
        }
        // A receipt holds no reason, but making the call again at its block usually gives it.
        let mut batch = self.chain.batch();
        let call = call.sent_by(self.wallet.address(), AMPLE_GAS);
        let replay = batch.add::<String>("eth_call", (call, receipt.block_number));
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

/// Marks an error that came before the write's own transaction was sent, which frees the
/// call's idempotency key.
pub fn nothing_sent(error: ToolError) -> ToolError {
    match error.kind() {
        ErrorKind::OutcomeUnknown => error,
        ErrorKind::InvalidArguments => error.with_effect(Effect::Nothing),
        kind => ToolError::new(kind, format!("{}. Nothing was sent", error.message()))
            .with_effect(Effect::Nothing)
            .with_source(error),
    }
}
