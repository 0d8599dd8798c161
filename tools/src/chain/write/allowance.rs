//! Granting the allowances that a write needs, and taking back what it does not use.

use alloy_primitives::{Address, U64, U256};
use tool_runtime::{Effect, ErrorKind, ToolError};

use super::consent::Consent;
use super::flows::Flows;
use super::outbox::Outbox;
use super::scenario::Expected;
use super::signing::Ready;
use super::{Submission, Write, Writer, nothing_sent};
use crate::chain::IERC20;
use crate::chain::wire::Call;

#[derive(Clone, Copy)]
pub(super) struct Approval {
    pub token: Address,
    pub spender: Address,
    pub value: U256,
}

impl Approval {
    pub fn call(self) -> Call {
        let (spender, value) = (self.spender, self.value);
        Call::new(self.token, &IERC20::approveCall { spender, value })
    }

    pub fn allowance(self, owner: Address) -> IERC20::allowanceCall {
        let spender = self.spender;
        IERC20::allowanceCall { owner, spender }
    }

    pub fn of(self, value: U256) -> Self {
        Self { value, ..self }
    }
}

impl Flows {
    /// The allowances that the call needs.
    pub fn approvals(&self) -> Vec<Approval> {
        let needed = self.outflows.iter().filter_map(|outflow| {
            Some(Approval {
                token: outflow.token.address,
                spender: outflow.spender?,
                value: outflow.most,
            })
        });
        needed.collect()
    }
}

impl Writer<'_> {
    pub(super) async fn approve_and_send<T>(
        self,
        outbox: &mut Outbox<'_>,
        write: &Write<'_, T>,
        mut consent: Consent,
        mut ready: Ready,
    ) -> Result<Submission<T>, ToolError> {
        let (first_nonce, mut uses_all) = (ready.nonce, false);
        let attempt = async {
            for approval in ready.simulation.approvals.clone() {
                let gas_used = self.set_allowance(outbox, approval, &mut ready).await?;
                let spent = U256::from(gas_used) * U256::from(ready.price.max_fee);
                consent.budget = consent.budget.saturating_sub(spent);
                let cut_off =
                    "the call was cut off after its approval, whose allowance a retry will use";
                let cut_off = ToolError::new(ErrorKind::Cancelled, cut_off);
                self.ctx.if_interrupted(nothing_sent(cut_off));
            }
            // The approval's block may have changed anything.
            let now = self
                .get_ready(outbox, write, &consent, Expected::EnoughAllowances)
                .await;
            let now = now.map_err(nothing_sent)?;
            if !now.simulation.approvals.is_empty() {
                let gone = ToolError::failed("the allowance that was just granted is gone");
                return Err(nothing_sent(gone));
            }
            uses_all = now.simulation.verdict.uses_allowances;
            self.submit(outbox, write, &consent, &now).await
        };
        let result = attempt.await;
        let effect = result
            .as_ref()
            .map_or_else(ToolError::effect, |_| Effect::Done);
        if ready.nonce == first_nonce || effect == Effect::Unknown || (result.is_ok() && uses_all) {
            return result;
        }
        let remains = self
            .revoke(outbox, ready, effect == Effect::Done)
            .await
            .err();
        let remains = remains.map(|error| {
            format!("An approval had been mined, and its allowance may remain: {error}")
        });
        match result {
            Ok(mut submission) => {
                if let Some(transaction) = &mut submission.transaction {
                    transaction.allowance = remains;
                }
                Ok(submission)
            }
            Err(error) => {
                let none_left = "An approval had been mined, and no allowance is left";
                let sequel = remains.as_deref().unwrap_or(none_left);
                let message = format!("{}. {sequel}", error.message());
                Err(ToolError::new(error.kind(), message).with_effect(effect))
            }
        }
    }

    /// `ready` has the nonce that follows the approvals, which the call has taken if it `was_mined`.
    async fn revoke(
        self,
        outbox: &mut Outbox<'_>,
        mut ready: Ready,
        was_mined: bool,
    ) -> Result<(), ToolError> {
        let (account, after_approvals) = (self.account(), ready.nonce);
        ready.nonce += u64::from(was_mined);
        let mut granted = std::mem::take(&mut ready.simulation.approvals);
        granted.retain(|approval| !approval.value.is_zero());
        for approval in granted {
            let (mined, allowed) = tokio::try_join!(
                self.chain
                    .ask::<U64>("eth_getTransactionCount", (account, "latest")),
                self.chain.call(approval.token, approval.allowance(account)),
            )?;
            // A node that has not seen the approval shows no allowance either.
            if allowed.is_zero() && mined.to::<u64>() > after_approvals {
                continue;
            }
            ready.nonce = ready.nonce.max(mined.to());
            self.set_allowance(outbox, approval.of(U256::ZERO), &mut ready)
                .await?;
        }
        Ok(())
    }

    /// Gives the gas that it used, and moves `ready` on to the next nonce.
    async fn set_allowance(
        self,
        outbox: &mut Outbox<'_>,
        approval: Approval,
        ready: &mut Ready,
    ) -> Result<U64, ToolError> {
        let (call, gas) = (approval.call(), ready.simulation.approval_gas);
        let signed = self.sign(ready, &call, gas, "approve").await?;
        let receipt = outbox.send(signed).await?;
        // A record that stays is settled by the next write.
        let _ = outbox.forget(receipt.transaction_hash).await;
        self.succeeded(&call, &receipt).await?;
        ready.nonce += 1;
        Ok(receipt.gas_used)
    }
}
