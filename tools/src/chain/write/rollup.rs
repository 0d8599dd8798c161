//! The gas that Arbitrum's chains charge for posting a transaction to their parent chain.
//!
//! It comes out of the transaction's own limit, and a simulation does not show it.

use alloy_primitives::{Address, Bytes};
use alloy_sol_types::{SolCall, sol};
use tool_runtime::ToolError;

use super::plan::Plan;
use crate::chain::Chain;
use crate::chain::node::{Batch, Slot, refused};
use crate::chain::wire::Call;

/// Only Arbitrum's nodes answer at this address.
const NODE_INTERFACE: Address = Address::with_last_byte(0xc8);

sol! {
    function gasEstimateL1Component(address to, bool contractCreation, bytes data)
        returns (uint64 gas, uint256 baseFee, uint256 l1BaseFee);
}

pub(super) struct PostingGas(Option<Slot<Bytes>>);

impl PostingGas {
    /// Asks about the write's longest transaction, unless the chain is known not to charge.
    pub fn ask(chain: &Chain, batch: &mut Batch, plan: &Plan) -> Self {
        let may_charge = chain.learnt.charges_for_posting.get() != Some(&false);
        Self(may_charge.then(|| {
            let (call, approval) = (
                plan.call(),
                plan.flows.approvals().first().map(|it| it.call()),
            );
            let call = approval
                .filter(|it| it.data.len() > call.data.len())
                .unwrap_or(call);
            let question = gasEstimateL1ComponentCall {
                to: call.to.unwrap_or_default(),
                contractCreation: false,
                data: call.data,
            };
            batch.add("eth_call", (Call::new(NODE_INTERFACE, &question), "latest"))
        }))
    }

    /// The estimate and half as much again, since the parent chain's fee moves.
    pub async fn get(self, chain: &Chain) -> Result<u64, ToolError> {
        let (Some(slot), charges) = (self.0, &chain.learnt.charges_for_posting) else {
            return Ok(0);
        };
        let reply = match slot.get_or_refusal().await? {
            Ok(reply) => reply,
            Err(refusal) if charges.get().is_some() => {
                return Err(refused("to estimate the L1 gas", &refusal));
            }
            Err(_) => return Ok(0),
        };
        let estimate = gasEstimateL1ComponentCall::abi_decode_returns(&reply).ok();
        charges.get_or_init(|| estimate.is_some());
        Ok(estimate.map_or(0, |estimate| estimate.gas.saturating_mul(3) / 2))
    }
}
