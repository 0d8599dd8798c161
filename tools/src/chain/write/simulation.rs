//! Simulating a write, and learning all that signing needs, in one round trip.

use alloy_primitives::{U64, U128, U256};
use alloy_rpc_types_eth::simulate::SimCallResult;
use serde_json::json;
use tool_runtime::ToolError;

use super::allowance::Approval;
use super::fees::{Fees, gas_limit};
use super::plan::Plan;
use super::rollup::PostingGas;
use super::sequence::{PROBE_GAS, Sequence, amount, returned};
use super::signing::TAG_GAS;
use super::verdict::{Rehearsal, Verdict, shortfall, token_outflows};
use super::{Write, Writer};
use crate::chain::wire::{Call, Header};
use crate::chain::{Answers, IERC20, Origin, Token};

/// Far more than most writes use, and within the 2^24 that one transaction may have.
pub(super) const AMPLE_GAS: u64 = 10_000_000;

/// A simulation that came out well.
pub(super) struct Simulation {
    pub verdict: Verdict,
    pub origin: Origin,
    /// The block's time, in Unix seconds.
    pub timestamp: u64,
    /// The limit for the call itself.
    pub gas: u64,
    /// The transactions that must come first.
    pub approvals: Vec<Approval>,
    pub approval_gas: u64,
    /// What each transaction needs on top of the gas that a simulation shows.
    pub extra_gas: u64,
    /// What is left for gas, after the call's value.
    pub balance: U256,
    base_fee: u128,
    tip: u128,
    pub mined_nonce: u64,
    pending_nonce: u64,
}

impl Simulation {
    pub fn fees(&self, tip_floor: u128) -> Fees {
        Fees {
            base: self.base_fee,
            tip: self.tip.max(tip_floor),
        }
    }

    /// The gas for the call and so many approvals.
    pub fn gas_with(&self, approvals: usize) -> u64 {
        let each = self.approval_gas.saturating_add(self.extra_gas);
        let call = self.gas.saturating_add(self.extra_gas);
        call.saturating_add(each.saturating_mul(approvals as u64))
    }

    /// Reusing an abandoned transaction's nonce leaves no gap, and lets only one of the two land.
    pub fn next_nonce(&self, abandoned: Option<u64>) -> Result<u64, ToolError> {
        match abandoned {
            Some(nonce) if nonce < self.mined_nonce => Err(ToolError::failed(
                "an earlier transaction has just been mined; call again",
            )),
            Some(nonce) => Ok(nonce),
            None if self.pending_nonce <= self.mined_nonce => Ok(self.mined_nonce),
            None => Err(ToolError::failed(
                "the signing account has a pending transaction from elsewhere, which could change the outcome; try again once it is mined",
            )),
        }
    }
}

impl Writer<'_> {
    /// Simulates again with the very limit that will be signed, which proves that it is enough.
    pub(super) async fn confirm_simulation<T>(
        self,
        write: &Write<'_, T>,
        mut limit: u64,
    ) -> Result<Simulation, ToolError> {
        let mut current = match self.simulate(write, limit).await {
            Ok(current) => current,
            // Some contracts want more gas in hand than they use.
            Err(_) => {
                limit = limit.saturating_mul(2).min(AMPLE_GAS);
                self.simulate(write, limit).await?
            }
        };
        current.gas = current.gas.max(limit);
        Ok(current)
    }

    pub(super) async fn simulate<T>(
        self,
        write: &Write<'_, T>,
        gas: u64,
    ) -> Result<Simulation, ToolError> {
        let (account, plan) = (self.account(), &write.plan);
        let (call, needed) = (plan.call().sent_by(account, gas), plan.flows.approvals());
        let (probes, probe_count) = (self.probes(plan), plan.probes.calls.len());
        let held: Vec<_> = needed
            .iter()
            .map(|approval| Call::new(approval.token, &approval.allowance(account)))
            .map(|call| call.sent_by(account, PROBE_GAS))
            .collect();
        let trials: Vec<_> = needed.iter().flat_map(|it| it.trial(account)).collect();
        let ending = [std::slice::from_ref(&call), &probes].concat();

        let mut batch = self.chain.batch();
        let header = batch.add::<Header>("eth_getBlockByNumber", json!(["latest", false]));
        let tip = batch.add::<U128>("eth_maxPriorityFeePerGas", json!([]));
        let balance = batch.add::<U256>("eth_getBalance", json!([account, "latest"]));
        let [mined_nonce, pending_nonce] = ["latest", "pending"]
            .map(|at| batch.add::<U64>("eth_getTransactionCount", json!([account, at])));
        let longest = trials.first().filter(|it| it.data.len() > call.data.len());
        let posting_gas = PostingGas::ask(self.chain, &mut batch, longest.unwrap_or(&call));
        // Simulating both with approvals and without saves a round trip to learn which applies. One
        // with them cannot stand for both: it would hide what a larger allowance lets the contract take.
        let as_it_is = Sequence::queue(&mut batch, [&probes[..], &held, &ending].concat());
        let approved = (!needed.is_empty())
            .then(|| Sequence::queue(&mut batch, [&trials[..], &ending].concat()));
        let chain_id = batch.send().await?;

        let (header, balance) = (header.get().await?, balance.get().await?);
        let value = plan.flows.value();
        let balance = (balance.checked_sub(value))
            .ok_or_else(|| shortfall(&Token::native(), balance, value))?;
        let mut before = as_it_is.results().await?;
        let mut ending = before.split_off(probes.len() + needed.len());
        let held = before.split_off(probes.len());
        let mut allowances: Vec<_> = (needed.iter().zip(&held))
            .map(|(approval, held)| approval.of(amount(held).unwrap_or_default()))
            .collect();
        let (mut approvals, mut approval_gas) = (Vec::new(), 0);
        if let Some(approved) = approved {
            let results = approved.results().await?;
            let (trials, approved_ending) = results.split_at(trials.len());
            let is_short = (allowances.iter().zip(&needed)).any(|(held, it)| held.value < it.value);
            for (approval, trial) in needed.iter().zip(trials.chunks(3)) {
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
                (ending, allowances) = (approved_ending.to_vec(), needed);
            }
        }

        let origin = self.chain.origin(chain_id, header.number);
        let answers = |results: &[SimCallResult]| Answers {
            outcomes: (results[..probe_count].iter())
                .map(|result| returned(result, PROBE_GAS))
                .collect(),
            header: header.clone(),
            origin,
        };
        let (call, after) = (ending.remove(0), ending);
        let rehearsal = Rehearsal {
            before: answers(&before),
            after: answers(&after),
            call,
            balances: (before.iter().zip(&after).skip(probe_count))
                .map(|(before, after)| [amount(before), amount(after)])
                .collect(),
            allowances,
        };
        let verdict = self.judge(write, &rehearsal, gas)?;
        let base_fee = header
            .base_fee_per_gas
            .ok_or_else(|| ToolError::failed("the chain lacks EIP-1559 fees, which writes need"))?;
        Ok(Simulation {
            verdict,
            origin,
            timestamp: header.timestamp.to(),
            gas: gas_limit(rehearsal.call.gas_used).min(AMPLE_GAS),
            approvals,
            approval_gas,
            extra_gas: TAG_GAS.saturating_add(posting_gas.get(self.chain).await?),
            balance,
            base_fee: base_fee.to(),
            tip: tip.get().await?.to(),
            mined_nonce: mined_nonce.get().await?.to(),
            pending_nonce: pending_nonce.get().await?.to(),
        })
    }

    /// The write's own probes, then the balances of the tokens that may leave.
    fn probes(self, plan: &Plan) -> Vec<Call> {
        let owner = self.account();
        let balances = token_outflows(plan)
            .map(|outflow| Call::new(outflow.token.address, &IERC20::balanceOfCall { owner }));
        let calls = plan.probes.calls.iter().cloned().chain(balances);
        calls.map(|call| call.sent_by(owner, PROBE_GAS)).collect()
    }
}
