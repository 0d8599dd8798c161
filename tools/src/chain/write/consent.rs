//! What an approver is shown.

use std::time::{Duration, SystemTime};

use alloy_primitives::{B256, U256};
use serde::{Deserialize, Serialize};
use tool_runtime::{Scope, ToolError};

use super::rehearsal::Rehearsal;
use super::{Plan, Writer};
use crate::chain::decimal;

const LAST_PAYMENT: &str = "last-payment";
const REPEAT_WINDOW: Duration = Duration::from_secs(3600);

/// A result can be lost after the tool has returned it. Only the approver can tell the retry of
/// such a payment from a second payment, so the approver is told.
#[derive(Serialize, Deserialize)]
struct LastPayment {
    intent: B256,
    hash: B256,
    at: SystemTime,
}

impl Writer<'_> {
    pub(super) async fn ask_consent(
        self,
        plan: &Plan,
        shown: &Rehearsal,
        budget: U256,
    ) -> Result<(), ToolError> {
        let place = if shown.origin.sandbox {
            "the sandbox".to_owned()
        } else {
            format!("chain {}", shown.origin.id)
        };
        let (summary, signer, fee) = (
            &shown.terms.summary,
            self.wallet.address(),
            decimal(budget, 18),
        );
        let mut preview = format!(
            "{summary}\nSigned by {signer} on {place}. Gas costs at most {fee} of the chain's coin."
        );
        if let Some(repetition) = self.repetition(plan, None).await? {
            preview += &format!("\n{repetition}");
        }
        self.ctx.confirm(preview).await
    }

    /// Says so if the user's last payment was recent and the same, and is not the transaction `own`.
    pub(super) async fn repetition(
        self,
        plan: &Plan,
        own: Option<B256>,
    ) -> Result<Option<String>, ToolError> {
        let journal = self.ctx.journal(Scope::User);
        let last: Option<LastPayment> = journal.get(&self.key(LAST_PAYMENT)).await?;
        let repeated = last.filter(|last| {
            last.intent == self.intent(plan)
                && Some(last.hash) != own
                && last.at.elapsed().unwrap_or_default() < REPEAT_WINDOW
        });
        Ok(repeated.map(|LastPayment { hash, .. }| {
            format!("The same payment was made within the last hour, in transaction {hash}.")
        }))
    }

    pub(super) async fn remember_payment(self, plan: &Plan, hash: B256) -> Result<(), ToolError> {
        let payment = LastPayment {
            intent: self.intent(plan),
            hash,
            at: SystemTime::now(),
        };
        self.ctx
            .journal(Scope::User)
            .put(&self.key(LAST_PAYMENT), &payment)
            .await
    }
}
