//! Granting the allowance that a write needs, and taking it back if the write then does nothing.

use alloy_primitives::{U64, U256};
use serde_json::json;
use tool_runtime::{Effect, ErrorKind, ToolError};

use super::consent::Consent;
use super::outbox::Outbox;
use super::signing::Ready;
use super::{Approval, Operation, Plan, Transaction, Writer, nothing_sent};

impl Writer<'_> {
    pub(super) async fn approve_and_send<O: Operation>(
        self,
        outbox: &mut Outbox<'_>,
        plan: &Plan<'_>,
        operation: &O,
        mut consent: Consent,
        approval: Approval,
        ready: Ready,
    ) -> Result<(O::Outcome, Transaction), ToolError> {
        let gas_used = self.set_allowance(outbox, approval, &ready).await?;
        let spent = U256::from(gas_used) * U256::from(ready.price.max_fee);
        consent.budget = consent.budget.saturating_sub(spent);

        let cut_off = "the call was cut off after its approval, whose allowance a retry will use";
        self.ctx
            .if_interrupted(nothing_sent(ToolError::new(ErrorKind::Cancelled, cut_off)));

        // The approval's block may have changed anything.
        let refusal = match self.get_ready(outbox, plan, operation, &consent).await {
            Ok(now) if now.simulation.needs_approval => nothing_sent(ToolError::failed(
                "the allowance that was just granted is gone",
            )),
            Ok(now) => match self.send(outbox, plan, operation, &consent, &now).await {
                Err(error) if error.effect() == Effect::Nothing => error,
                result => return result,
            },
            Err(error) => nothing_sent(error),
        };
        let sequel = match self.revoke(outbox, approval, ready).await {
            Ok(()) => "An approval had been mined, and no allowance is left".to_owned(),
            Err(error) => format!(
                "An approval had been mined, and its allowance to {} may remain: {error}",
                approval.spender
            ),
        };
        let message = format!("{}. {sequel}", refusal.message());
        Err(ToolError::new(refusal.kind(), message).with_effect(Effect::Nothing))
    }

    async fn revoke(
        self,
        outbox: &mut Outbox<'_>,
        approval: Approval,
        mut ready: Ready,
    ) -> Result<(), ToolError> {
        let account = self.wallet.address();
        let (mined, allowed) = tokio::try_join!(
            self.chain
                .ask::<U64>("eth_getTransactionCount", json!([account, "latest"])),
            self.chain
                .read_one(approval.token, approval.allowance(account)),
        )?;
        // A node that has not seen the approval shows no allowance either.
        if allowed.is_zero() && mined.to::<u64>() > ready.nonce + 1 {
            return Ok(());
        }
        ready.nonce = mined.to::<u64>().max(ready.nonce + 1);
        let revocation = Approval {
            value: U256::ZERO,
            ..approval
        };
        self.set_allowance(outbox, revocation, &ready)
            .await
            .map(drop)
    }

    /// Gives the gas that it used.
    async fn set_allowance(
        self,
        outbox: &mut Outbox<'_>,
        approval: Approval,
        ready: &Ready,
    ) -> Result<U64, ToolError> {
        let (call, gas) = (approval.call(), ready.simulation.approval_gas);
        let receipt = outbox
            .send(self.sign(ready, &call, gas, "approve")?)
            .await?;
        // A record that stays is settled by the next write.
        let _ = outbox.forget(receipt.transaction_hash).await;
        self.succeeded(&call, &receipt).await?;
        Ok(receipt.gas_used)
    }
}
