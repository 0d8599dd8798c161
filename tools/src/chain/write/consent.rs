//! What an approver is shown, and holding the write to it.

use alloy_primitives::U256;
use tool_runtime::{Effect, ToolError};

use super::scenario::Expected;
use super::simulation::{AMPLE_GAS, Simulation};
use super::{Submission, Unsigned, UnsignedTransaction, Write, Writer, nothing_sent};
use crate::chain::{Account, decimal};

/// What was agreed to.
pub(super) struct Consent {
    pub shown: Simulation,
    /// The most that may still be spent on gas.
    pub budget: U256,
}

impl Consent {
    pub fn least_proceeds(&self) -> Vec<U256> {
        let shown = self.shown.verdict.proceeds.iter();
        shown.map(|units| units - units / U256::from(100)).collect()
    }

    pub fn covers(&self, current: &Simulation) -> Result<(), ToolError> {
        let was_shown = |warning| self.shown.verdict.impact.warnings.contains(warning);
        let mut proceeds = current.verdict.proceeds.iter().zip(self.least_proceeds());
        if proceeds.any(|(units, least)| *units < least)
            || !current.verdict.impact.warnings.iter().all(was_shown)
        {
            return Err(ToolError::failed(format!(
                "the terms have worsened since consent was asked, and are now: {} Call again to accept them",
                current.verdict.describe()
            )));
        }
        Ok(())
    }
}

impl Writer<'_> {
    pub(super) async fn ask_consent<T>(
        self,
        write: &Write<'_, T>,
        tip_floor: u128,
    ) -> Result<Consent, ToolError> {
        let repetition = self.check_repeat(&write.plan).await.map_err(nothing_sent)?;
        let shown = self.preview(write).await.map_err(nothing_sent)?;
        // Another write may use up the allowances before this one's turn comes.
        let approvals = shown
            .approvals
            .len()
            .max(write.plan.flows.approvals().len());
        let budget = shown
            .fees(tip_floor)
            .budget(shown.gas_with(approvals), self.wallet.max_fee)
            .map_err(nothing_sent)?;
        let place = match shown.origin.sandbox {
            true => "the sandbox".to_owned(),
            false => format!("chain {}", shown.origin.id),
        };
        let (terms, signer, fee) = (
            shown.verdict.describe(),
            self.wallet.address(),
            decimal(budget, 18),
        );
        let mut preview = format!(
            "{terms}\nSigned by {signer} on {place}. Gas costs at most {fee} of the chain's coin."
        );
        preview.extend(repetition.map(|repetition| format!("\n{repetition}")));
        match shown.verdict.impact.warnings.is_empty() {
            true => self.ctx.confirm(preview).await,
            false => self.ctx.confirm_in_person(preview).await,
        }
        .map_err(|refusal| refusal.with_effect(Effect::Nothing))?;
        Ok(Consent { shown, budget })
    }

    /// For an account that signs elsewhere. Its own wallet asks for consent, so this does not.
    pub(super) async fn prepare<T>(self, write: &Write<'_, T>) -> Result<Submission<T>, ToolError> {
        let simulation = self.preview(write).await.map_err(nothing_sent)?;
        let approvals = simulation.approvals.iter().map(|approval| approval.call());
        let transactions = approvals
            .chain([write.plan.call()])
            .map(|call| UnsignedTransaction {
                to: Account(call.to.unwrap_or_default()),
                data: call.data.to_string(),
                value: call.value.unwrap_or_default().to_string(),
            });
        Ok(Submission {
            sent: false,
            transaction: None,
            outcome: None,
            unsigned: Some(Unsigned {
                message: "Nothing was sent. The account's own wallet must send these transactions, in order.".to_owned(),
                terms: simulation.verdict.describe(),
                from: Account(self.account()),
                transactions: transactions.collect(),
            }),
            chain: simulation.origin,
        })
    }

    /// A first simulation, within the operator's limits.
    async fn preview<T>(self, write: &Write<'_, T>) -> Result<Simulation, ToolError> {
        for payment in write.plan.flows.payments() {
            self.within_cap(&payment.token, payment.most)?;
        }
        let simulation = self.simulate(write, AMPLE_GAS, Expected::Either).await?;
        self.within_budget(&write.plan, simulation.mined_nonce, simulation.timestamp)
            .await?;
        Ok(simulation)
    }
}
