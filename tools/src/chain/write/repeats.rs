//! Refusing a payment that the same user made within the hour.
//!
//! A server cannot know that its reply arrived, so an identical payment is taken for a retry
//! unless the call itself says otherwise.

use std::time::{Duration, SystemTime};

use alloy_primitives::B256;
use serde::{Deserialize, Serialize};
use tool_runtime::{ErrorKind, Scope, ToolError};

use super::Writer;
use super::plan::Plan;

const PAYMENTS: &str = "last-payment";
const REPEAT_WINDOW: Duration = Duration::from_secs(3600);
/// A live call stores its result just after it lets go of the account. This waits five seconds for that.
const RESULT_POLLS: u32 = 100;
const RESULT_POLL_INTERVAL: Duration = Duration::from_millis(50);

/// The user's latest payment with one intent.
#[derive(Serialize, Deserialize)]
struct Paid {
    intent: B256,
    hash: B256,
    at: SystemTime,
    /// Completes "the transaction …".
    outcome: Option<String>,
    /// The idempotency key of the call that concluded it.
    key: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Record {
    Payments(Vec<Paid>),
    /// Stores from before the repeat rule hold one payment.
    Single(Paid),
}

impl Paid {
    fn notice(&self) -> String {
        let hash = self.hash;
        format!("The same payment was made within the last hour, in transaction {hash}.")
    }

    fn refusal(&self, advice: &str) -> ToolError {
        let (hash, outcome) = (self.hash, self.outcome.as_deref().unwrap_or("succeeded"));
        let message = format!(
            "the same payment was already made within the last hour: transaction {hash} {outcome}. {advice}"
        );
        ToolError::new(ErrorKind::Conflict, message)
    }
}

impl Writer<'_> {
    /// Refuses a retry. For a deliberate repeat, gives a sentence that names the earlier payment.
    pub(super) async fn check_repeat(self, plan: &Plan<'_>) -> Result<Option<String>, ToolError> {
        if !plan.is_payment {
            return Ok(None);
        }
        let (intent, payments) = (self.intent(plan), self.recent_payments().await?);
        let Some(earlier) = payments.iter().find(|paid| intent.is(paid.intent)) else {
            return Ok(None);
        };
        // The retry of a repeat names a payment that is no longer the latest.
        let is_deliberate = match (plan.repeat_of, self.ctx.idempotency_key()) {
            (Some(hash), _) => hash == earlier.hash,
            (None, Some(key)) if earlier.key.as_deref() != Some(key) => {
                if !self.was_reported(earlier).await? {
                    return Err(earlier.refusal(
                        "That call's outcome was unknown, so this one is taken for its follow-up. \
                         To pay again on purpose, set repeatOf to that hash",
                    ));
                }
                true
            }
            (None, _) => false,
        };
        if is_deliberate {
            return Ok(Some(earlier.notice()));
        }
        Err(earlier.refusal(
            "To pay again on purpose, set repeatOf to that hash, or leave repeatOf out and use a new idempotency key",
        ))
    }

    /// Records a payment, under the account's lock. Names the one that it repeats, if any.
    pub(super) async fn remember_payment(
        self,
        plan: &Plan<'_>,
        hash: B256,
        outcome: &str,
    ) -> Result<Option<String>, ToolError> {
        if !plan.is_payment {
            return Ok(None);
        }
        let (intent, mut payments) = (self.intent(plan), self.recent_payments().await?);
        let earlier = payments
            .extract_if(.., |paid| intent.is(paid.intent))
            .last();
        payments.push(Paid {
            intent: intent.hash,
            hash,
            at: SystemTime::now(),
            outcome: Some(outcome.to_owned()),
            key: self.ctx.idempotency_key().map(str::to_owned),
        });
        let journal = self.ctx.journal(Scope::User);
        journal.put(&self.key(PAYMENTS), &payments).await?;
        Ok(earlier
            .filter(|paid| paid.hash != hash)
            .map(|paid| paid.notice()))
    }

    async fn recent_payments(self) -> Result<Vec<Paid>, ToolError> {
        let journal = self.ctx.journal(Scope::User);
        let mut payments = match journal.get(&self.key(PAYMENTS)).await? {
            Some(Record::Payments(payments)) => payments,
            Some(Record::Single(payment)) => vec![payment],
            None => Vec::new(),
        };
        payments.retain(|paid| paid.at.elapsed().unwrap_or_default() < REPEAT_WINDOW);
        Ok(payments)
    }

    /// False if a crash left the payment's key answering "outcome unknown". Its caller cannot know
    /// of the payment, so a new key does not show that they want another.
    async fn was_reported(self, paid: &Paid) -> Result<bool, ToolError> {
        let Some(key) = &paid.key else {
            return Ok(true);
        };
        for _ in 0..RESULT_POLLS {
            if !self.ctx.is_outcome_unknown(key).await? {
                return Ok(true);
            }
            tokio::time::sleep(RESULT_POLL_INTERVAL).await;
        }
        Ok(false)
    }
}
