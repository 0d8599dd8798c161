//! Judging what a write did in a simulation.

use alloy_primitives::U256;
use tool_runtime::ToolError;

use super::scenario::Scenario;
use super::sequence::returned;
use super::{Impact, Simulated, Write, Writer};
use crate::chain::Token;

/// What an acceptable write would do.
pub(super) struct Verdict {
    terms: String,
    pub impact: Impact,
    /// What came in of each declared inflow.
    pub proceeds: Vec<U256>,
    /// Whether the call takes all that it is approved for.
    pub uses_allowances: bool,
}

impl Verdict {
    pub fn describe(&self) -> String {
        let Impact { notes, warnings } = &self.impact;
        [std::slice::from_ref(&self.terms), warnings, notes]
            .concat()
            .join(" ")
    }
}

impl Writer<'_> {
    /// Refuses the scenario, or says what it would do.
    pub(super) fn judge<T>(
        self,
        write: &Write<'_, T>,
        scenario: &Scenario,
        gas: u64,
    ) -> Result<Verdict, ToolError> {
        let (plan, before, after) = (&write.plan, &scenario.before, &scenario.after);
        let balances = || plan.flows.token_outflows().zip(&scenario.balances);
        plan.guards
            .iter()
            .try_for_each(|guard| guard.check(before))?;
        plan.checks.iter().try_for_each(|check| check(before))?;
        if let Err(reason) = returned(&scenario.call, gas) {
            let reverts = format!("the transaction would revert: {reason}");
            let lacking = balances().find_map(|(outflow, [held, _])| {
                let held = held.filter(|held| *held < outflow.most)?;
                Some(shortfall(&outflow.token, held, outflow.most))
            });
            return Err(match (plan.explain)(&reason, before) {
                Some(meaning) => ToolError::failed(format!("{reverts} ({meaning})")),
                None => lacking.unwrap_or_else(|| ToolError::failed(reverts)),
            });
        }

        let logs: Vec<_> = (scenario.call.logs.iter().map(|log| log.inner.clone())).collect();
        let effects = self.effects(plan, &logs);
        let in_simulation = |why| ToolError::failed(format!("in a simulation, {why}"));
        effects
            .verify(&scenario.allowances)
            .map_err(in_simulation)?;
        // A token may also move without a log.
        for (outflow, balances) in balances() {
            if let [Some(before), Some(after)] = *balances {
                outflow
                    .allows(before.saturating_sub(after))
                    .map_err(in_simulation)?;
            }
        }
        let proceeds = effects.proceeds();
        if plan
            .flows
            .outflows
            .iter()
            .any(|outflow| outflow.is_redemption)
        {
            for (inflow, units) in plan.flows.inflows.iter().zip(&proceeds) {
                self.within_cap(&inflow.token, *units)?;
            }
        }

        let simulated = Simulated {
            outcome: &write.achieved(&effects).map_err(in_simulation)?,
            effects: &effects,
            before,
            after,
        };
        let (terms, mut impact) = ((write.terms)(&simulated)?, Impact::default());
        impact.warnings.extend((write.warning)(&simulated)?);
        for guard in &plan.guards {
            let Impact { notes, warnings } = guard.judge(before, after)?;
            impact.notes.extend(notes);
            impact.warnings.extend(warnings);
        }
        let uses_allowances = plan.flows.token_outflows().all(|outflow| {
            outflow.spender.is_none() || effects.spent(&outflow.token) == outflow.most
        });
        Ok(Verdict {
            terms,
            impact,
            proceeds,
            uses_allowances,
        })
    }
}

pub(super) fn shortfall(token: &Token, held: U256, wanted: U256) -> ToolError {
    let (held, wanted) = (token.exactly(held), token.exactly(wanted));
    ToolError::failed(format!(
        "the signing account holds {held}, less than {wanted}"
    ))
}
