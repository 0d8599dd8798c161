//! Running a write's calls through `eth_simulateV1`.

use alloy_json_rpc::ErrorPayload;
use alloy_primitives::{Address, Bytes, U256};
use alloy_rpc_types_eth::simulate::{SimBlock, SimCallResult, SimulatePayload};
use alloy_sol_types::SolValue;
use tool_runtime::ToolError;

use super::allowance::Approval;
use super::fees::gas_limit;
use crate::chain::node::{Batch, Slot, refused};
use crate::chain::wire::{Call, SimulatedCalls};
use crate::chain::{Chain, revert};

pub(super) const PROBE_GAS: u64 = 1_000_000;
pub(super) const NO_SIMULATION: &str =
    "the node lacks eth_simulateV1, and no write is signed without a simulation";
const METHOD_NOT_FOUND: i64 = -32601;

/// Calls to simulate one after another, queued in a batch.
pub(super) struct Sequence {
    reply: Slot<[SimulatedCalls; 1]>,
    length: usize,
}

impl Sequence {
    pub fn queue(batch: &mut Batch, calls: Vec<Call>) -> Self {
        let length = calls.len();
        let payload = SimulatePayload::default().extend(SimBlock::default().extend_calls(calls));
        let reply = batch.add("eth_simulateV1", (payload, "latest"));
        Self { reply, length }
    }

    pub async fn results(self) -> Result<Vec<SimCallResult>, ToolError> {
        match self.reply.get_or_refusal().await? {
            Ok([block]) if block.calls.len() == self.length => Ok(block.calls),
            Ok(_) => Err(ToolError::failed(
                "the node simulated only some of the calls",
            )),
            Err(refusal) if is_unsupported(&refusal) => Err(ToolError::failed(NO_SIMULATION)),
            Err(refusal) => Err(refused("the simulation", &refusal)),
        }
    }
}

impl Chain {
    /// Asks whether the node can simulate. If it cannot, [`write_hint`](Self::write_hint) says so from then on.
    pub async fn probe_simulation(&self) -> Result<(), ToolError> {
        let mut batch = self.batch();
        let Sequence { reply, .. } = Sequence::queue(&mut batch, Vec::new());
        batch.send().await?;
        if reply
            .get_or_refusal()
            .await?
            .is_err_and(|refusal| is_unsupported(&refusal))
        {
            self.learnt.lacks_simulation.get_or_init(|| ());
        }
        Ok(())
    }
}

/// Providers that turn a method off use codes of their own.
fn is_unsupported(refusal: &ErrorPayload) -> bool {
    let words = refusal.message.to_ascii_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| words.contains(phrase));
    refusal.code == METHOD_NOT_FOUND
        || says(&["method", "eth_simulatev1"])
            && says(&["not ", "unsupported", "unavailable", "disabled", "unknown"])
}

impl Approval {
    pub const TRIAL_CALLS: usize = 3;

    /// The approval, then the way round for a token that, like USDT, changes an
    /// allowance only from or to zero.
    pub fn trial(self, account: Address) -> [Call; Self::TRIAL_CALLS] {
        [self, self.of(U256::ZERO), self].map(|step| step.call().sent_by(account, PROBE_GAS))
    }

    /// The transactions that the results of [`trial`](Self::trial) call for, and enough gas for any of them.
    pub fn steps(self, trial: &[SimCallResult]) -> Result<(Vec<Self>, u64), ToolError> {
        let succeeded = trial.iter().filter(|result| result.status);
        let gas = gas_limit(
            succeeded
                .map(|result| result.gas_used)
                .max()
                .unwrap_or_default(),
        );
        let granted = |result| match returned(result, PROBE_GAS)? {
            data if bool::abi_decode(&data) == Ok(false) => Err("it returns false".to_owned()),
            _ => Ok(()),
        };
        match granted(&trial[0]) {
            Ok(()) => Ok((vec![self], gas)),
            Err(_) if trial[1..].iter().all(|result| granted(result).is_ok()) => {
                Ok((vec![self.of(U256::ZERO), self], gas))
            }
            Err(reason) => Err(ToolError::failed(format!(
                "the approval would revert: {reason}"
            ))),
        }
    }
}

/// The amount that a call returned, if it returned one.
pub(super) fn amount(result: &SimCallResult) -> Option<U256> {
    U256::abi_decode(&returned(result, PROBE_GAS).ok()?).ok()
}

pub(super) fn returned(result: &SimCallResult, gas: u64) -> Result<Bytes, String> {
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
