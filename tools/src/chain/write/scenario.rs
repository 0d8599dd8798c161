//! Simulating a write with approvals or without, and picking the one that matches what would be sent.
//!
//! The scenario without approvals is needed too: an exact approval would hide what a larger allowance
//! lets the contract take.

use alloy_primitives::{Address, U256};
use alloy_rpc_types_eth::simulate::SimCallResult;
use tool_runtime::ToolError;

use super::allowance::Approval;
use super::plan::Plan;
use super::sequence::{PROBE_GAS, Sequence, amount, returned};
use crate::chain::node::Batch;
use crate::chain::wire::{Call, Header};
use crate::chain::{Answers, IERC20, Origin};

/// Whether the account's allowances are thought to cover the call.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Expected {
    /// Both scenarios run, which saves a round trip to learn which applies.
    Either,
    ShortAllowances,
    EnoughAllowances,
}

/// The scenarios that may apply, queued in a batch.
pub(super) struct Scenarios<'a> {
    plan: &'a Plan<'a>,
    expected: Expected,
    /// The probes, balances and allowances. Unless those are expected to be short, the call and its effects follow.
    as_it_is: Sequence,
    /// The trials of the approvals, then the call and its effects.
    approved: Option<Sequence>,
}

/// The results of the scenario that applies.
pub(super) struct Scenario {
    pub before: Answers,
    pub after: Answers,
    pub call: SimCallResult,
    /// The account's balance of each declared token that may leave, before and after.
    pub balances: Vec<[Option<U256>; 2]>,
    /// The allowances that the call starts with.
    pub allowances: Vec<Approval>,
    /// The transactions that must come first.
    pub approvals: Vec<Approval>,
    /// Enough for any one approval. Zero if none was expected, since none was tried.
    pub approval_gas: u64,
}

impl<'a> Scenarios<'a> {
    pub fn queue(
        batch: &mut Batch,
        plan: &'a Plan<'a>,
        owner: Address,
        gas: u64,
        expected: Expected,
    ) -> Self {
        let (needed, probes) = (plan.flows.approvals(), &plan.probes);
        let read = |call: &Call| call.sent_by(owner, PROBE_GAS);
        let balances = plan.flows.token_outflows().map(|outflow| {
            read(&Call::new(
                outflow.token.address,
                &IERC20::balanceOfCall { owner },
            ))
        });
        let balances = Vec::from_iter(balances);
        let held = (needed.iter()).map(|it| read(&Call::new(it.token, &it.allowance(owner))));
        let start = probes
            .calls
            .iter()
            .map(read)
            .chain(balances.clone())
            .chain(held);

        let again = probes
            .calls
            .iter()
            .enumerate()
            .filter(|(index, _)| probes.is_read_after(*index));
        let mut ending = vec![plan.call().sent_by(owner, gas)];
        ending.extend(again.map(|(_, call)| read(call)).chain(balances));

        let mut start = Vec::from_iter(start);
        if expected != Expected::ShortAllowances {
            start.extend_from_slice(&ending);
        }
        let as_it_is = Sequence::queue(batch, start);
        let trials = needed.iter().flat_map(|approval| approval.trial(owner));
        let approved = (!needed.is_empty() && expected != Expected::EnoughAllowances)
            .then(|| Sequence::queue(batch, trials.chain(ending).collect()));
        Self {
            plan,
            expected,
            as_it_is,
            approved,
        }
    }

    /// Gives `None` if the allowances are not as expected, since the other scenario did not run.
    pub async fn applicable(
        self,
        header: &Header,
        origin: Origin,
    ) -> Result<Option<Scenario>, ToolError> {
        let (needed, probes) = (self.plan.flows.approvals(), &self.plan.probes);
        let mut before = self.as_it_is.results().await?;
        let mut balances = before.split_off(probes.calls.len());
        let mut held = balances.split_off(self.plan.flows.token_outflows().count());
        let mut ending = held.split_off(needed.len());
        let mut allowances: Vec<_> = (needed.iter().zip(&held))
            .map(|(approval, held)| approval.of(amount(held).unwrap_or_default()))
            .collect();
        let is_short = (allowances.iter().zip(&needed)).any(|(held, it)| held.value < it.value);
        if let (Expected::EnoughAllowances, true) | (Expected::ShortAllowances, false) =
            (self.expected, is_short)
        {
            return Ok(None);
        }

        let (mut approvals, mut approval_gas) = (Vec::new(), 0);
        if let Some(approved) = self.approved {
            let mut trials = approved.results().await?;
            let approved_ending = trials.split_off(needed.len() * Approval::TRIAL_CALLS);
            for (approval, trial) in needed.iter().zip(trials.chunks(Approval::TRIAL_CALLS)) {
                match approval.steps(trial) {
                    Ok((steps, gas)) => {
                        approvals.extend(steps.into_iter().filter(|_| is_short));
                        approval_gas = approval_gas.max(gas);
                    }
                    Err(error) if is_short => return Err(error),
                    Err(_) => {}
                }
            }
            if is_short {
                (ending, allowances) = (approved_ending, needed);
            }
        }

        let balances_after = ending.split_off(ending.len() - balances.len());
        let (call, mut probed) = (ending.remove(0), ending.iter());
        let outcome = |result| returned(result, PROBE_GAS);
        let after = (0..before.len()).map(|index| match probes.is_read_after(index) {
            true => probed.next().map(outcome),
            false => None,
        });
        let answers = |outcomes| Answers {
            outcomes,
            header: header.clone(),
            origin,
        };
        Ok(Some(Scenario {
            before: answers(before.iter().map(outcome).map(Some).collect()),
            after: answers(after.collect()),
            call,
            balances: (balances.iter().zip(&balances_after))
                .map(|(before, after)| [amount(before), amount(after)])
                .collect(),
            allowances,
            approvals,
            approval_gas,
        }))
    }
}
