//! Simulating a write, and learning all that signing needs, in one round trip.

use alloy_primitives::{Bytes, U64, U128, U256};
use alloy_rpc_types_eth::simulate::{SimBlock, SimCallResult, SimulatePayload};
use alloy_sol_types::SolCall;
use serde_json::json;
use tool_runtime::ToolError;

use super::fees::{Fees, gas_limit};
use super::signing::TAG_GAS;
use super::{Impact, Operation, Plan, Writer};
use crate::chain::node::refused;
use crate::chain::wire::{Call, Header, SimulatedCalls};
use crate::chain::{Answers, IERC20, Origin, revert};

/// Far more than these writes use, and within the 2^24 that one transaction may have.
pub(super) const AMPLE_GAS: u64 = 10_000_000;
const PROBE_GAS: u64 = 1_000_000;
const METHOD_NOT_FOUND: i64 = -32601;

/// A simulation that came out well.
pub(super) struct Simulation {
    terms: String,
    pub impact: Impact,
    pub proceeds: U256,
    pub origin: Origin,
    /// The block's time, in Unix seconds.
    pub timestamp: u64,
    /// The limit for the call itself.
    pub gas: u64,
    pub approval_gas: u64,
    pub needs_approval: bool,
    pub balance: U256,
    base_fee: u128,
    tip: u128,
    pub mined_nonce: u64,
    pending_nonce: u64,
}

impl Simulation {
    pub fn describe(&self) -> String {
        let Impact { notes, warnings } = &self.impact;
        [std::slice::from_ref(&self.terms), warnings, notes]
            .concat()
            .join(" ")
    }

    pub fn fees(&self, tip_floor: u128) -> Fees {
        Fees {
            base: self.base_fee,
            tip: self.tip.max(tip_floor),
        }
    }

    pub fn gas_with_approval(&self) -> u64 {
        self.approval_gas.saturating_add(self.gas + 2 * TAG_GAS)
    }

    pub fn gas_needed(&self) -> u64 {
        if self.needs_approval {
            self.gas_with_approval()
        } else {
            self.gas + TAG_GAS
        }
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
    pub(super) async fn confirm_simulation(
        self,
        plan: &Plan<'_>,
        operation: &impl Operation,
        mut limit: u64,
    ) -> Result<Simulation, ToolError> {
        let mut current = match self.simulate(plan, operation, limit).await {
            Ok(current) => current,
            // Some contracts want more gas in hand than they use.
            Err(_) => {
                limit = limit.saturating_mul(2).min(AMPLE_GAS);
                self.simulate(plan, operation, limit).await?
            }
        };
        current.gas = current.gas.max(limit);
        Ok(current)
    }

    pub(super) async fn simulate(
        self,
        plan: &Plan<'_>,
        operation: &impl Operation,
        gas: u64,
    ) -> Result<Simulation, ToolError> {
        let account = self.wallet.address();
        let probes = || {
            plan.probes
                .calls
                .iter()
                .map(|call| call.sent_by(account, PROBE_GAS))
        };
        // The approval is always simulated, which saves a round trip to learn whether it is needed.
        let approving = plan.approval.iter().flat_map(|approval| {
            let allowance = Call::new(approval.token, &approval.allowance(account));
            [allowance, approval.call()].map(|call| call.sent_by(account, PROBE_GAS))
        });
        let calls: Vec<Call> = probes()
            .chain(approving)
            .chain([plan.call.sent_by(account, gas)])
            .chain(probes())
            .collect();
        let call_count = calls.len();

        let mut batch = self.chain.batch();
        let header = batch.add::<Header>("eth_getBlockByNumber", json!(["latest", false]));
        let tip = batch.add::<U128>("eth_maxPriorityFeePerGas", json!([]));
        let balance = batch.add("eth_getBalance", json!([account, "latest"]));
        let [mined_nonce, pending_nonce] = ["latest", "pending"]
            .map(|at| batch.add::<U64>("eth_getTransactionCount", json!([account, at])));
        let payload = SimulatePayload::default().extend(SimBlock::default().extend_calls(calls));
        let simulated =
            batch.add::<[SimulatedCalls; 1]>("eth_simulateV1", json!([payload, "latest"]));
        let chain_id = batch.send().await?;

        let [SimulatedCalls { calls: results, .. }] = simulated.get_or_refusal().await?.map_err(
            |refusal| match refusal.code {
                METHOD_NOT_FOUND => ToolError::failed(
                    "the node lacks eth_simulateV1, and no write is signed without a simulation",
                ),
                _ => refused("the simulation", &refusal),
            },
        )?;
        if results.len() != call_count {
            return Err(ToolError::failed(
                "the node simulated only some of the calls",
            ));
        }
        let header = header.get().await?;
        let origin = self.chain.origin(chain_id, header.number);
        let answers = |results: &[SimCallResult]| Answers {
            outcomes: results
                .iter()
                .map(|result| returned(result, PROBE_GAS))
                .collect(),
            header: header.clone(),
            origin,
        };
        let (before, rest) = results.split_at(plan.probes.calls.len());
        let (approving, rest) = rest.split_at(rest.len() - before.len() - 1);
        let (before, main, after) = (answers(before), &rest[0], answers(&rest[1..]));

        plan.guard.map_or(Ok(()), |guard| guard.check(&before))?;
        operation.check(&before)?;
        let (mut needs_approval, mut approval_gas) = (false, 0);
        if let (Some(approval), [allowance, approve]) = (&plan.approval, approving) {
            let allowed = IERC20::allowanceCall::abi_decode_returns(&allowance.return_data);
            needs_approval = !allowed.is_ok_and(|allowed| allowed >= approval.value);
            if needs_approval {
                returned(approve, PROBE_GAS).map_err(|reason| {
                    ToolError::failed(format!("the approval would revert: {reason}"))
                })?;
            }
            approval_gas = gas_limit(approve.gas_used);
        }
        returned(main, gas).map_err(|reason| {
            let meaning = operation
                .interpret(&reason, &before)
                .map(|meaning| format!(" ({meaning})"))
                .unwrap_or_default();
            ToolError::failed(format!("the transaction would revert: {reason}{meaning}"))
        })?;
        let logs: Vec<_> = main.logs.iter().map(|log| log.inner.clone()).collect();
        let outcome = operation
            .outcome(&logs)
            .map_err(|why| ToolError::failed(format!("in a simulation, {why}")))?;

        let base_fee = header
            .base_fee_per_gas
            .ok_or_else(|| ToolError::failed("the chain lacks EIP-1559 fees, which writes need"))?;
        Ok(Simulation {
            terms: operation.terms(&outcome, &before, &after)?,
            impact: plan
                .guard
                .map_or(Ok(Impact::default()), |guard| guard.judge(&before, &after))?,
            proceeds: operation.proceeds(&outcome),
            origin,
            timestamp: before.timestamp(),
            gas: gas_limit(main.gas_used).min(AMPLE_GAS),
            approval_gas,
            needs_approval,
            balance: balance.get().await?,
            base_fee: base_fee.to(),
            tip: tip.get().await?.to(),
            mined_nonce: mined_nonce.get().await?.to(),
            pending_nonce: pending_nonce.get().await?.to(),
        })
    }
}

fn returned(result: &SimCallResult, gas: u64) -> Result<Bytes, String> {
    if result.status {
        return Ok(result.return_data.clone());
    }
    let data = result
        .error
        .as_ref()
        .and_then(|error| error.data.as_ref())
        .unwrap_or(&result.return_data);
    // An inner call that burns everything leaves its callers a sixty-fourth each.
    let exhausted = data.is_empty() && result.gas_used > gas - gas / 16;
    Err(if exhausted {
        "it runs out of gas".to_owned()
    } else {
        revert::explain(data)
    })
}
