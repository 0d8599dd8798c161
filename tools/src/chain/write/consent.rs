//! What an approver is shown, and holding the write to it.

use alloy_primitives::U256;
use tool_runtime::{Effect, ToolError};

use super::simulation::{AMPLE_GAS, Simulation};
use super::{Operation, Plan, Writer, nothing_sent};
use crate::chain::decimal;

/// What was agreed to.
pub(super) struct Consent {
    pub shown: Simulation,
    /// The most that may still be spent on gas.
    pub budget: U256,
}

impl Consent {
    pub fn least_proceeds(&self) -> U256 {
        self.shown.proceeds - self.shown.proceeds / U256::from(100)
    }

    pub fn covers(&self, current: &Simulation) -> Result<(), ToolError> {
        let was_shown = |warning| self.shown.impact.warnings.contains(warning);
        if current.proceeds < self.least_proceeds()
            || !current.impact.warnings.iter().all(was_shown)
        {
            return Err(ToolError::failed(format!(
                "the terms have worsened since consent was asked, and are now: {} Call again to accept them",
                current.describe()
            )));
        }
        Ok(())
    }
}

impl Writer<'_> {
    pub(super) async fn ask_consent(
        self,
        plan: &Plan<'_>,
        operation: &impl Operation,
        tip_floor: u128,
    ) -> Result<Consent, ToolError> {
        let repetition = self.check_repeat(plan).await.map_err(nothing_sent)?;
        let shown = self.simulate(plan, operation, AMPLE_GAS).await;
        let shown = shown.map_err(nothing_sent)?;
        let budget = shown
            .fees(tip_floor)
            .budget(shown.gas_with_approval(), self.wallet.max_fee)
            .map_err(nothing_sent)?;
        let place = match shown.origin.sandbox {
            true => "the sandbox".to_owned(),
            false => format!("chain {}", shown.origin.id),
        };
        let (terms, signer, fee) = (shown.describe(), self.wallet.address(), decimal(budget, 18));
        let mut preview = format!(
            "{terms}\nSigned by {signer} on {place}. Gas costs at most {fee} of the chain's coin."
        );
        preview.extend(repetition.map(|repetition| format!("\n{repetition}")));
        match shown.impact.warnings.is_empty() {
            true => self.ctx.confirm(preview).await,
            false => self.ctx.confirm_in_person(preview).await,
        }
        .map_err(|refusal| refusal.with_effect(Effect::Nothing))?;
        Ok(Consent { shown, budget })
    }
}
