//! The JSON-RPC objects in use, cut down to the fields that every EVM chain has.

use alloy_primitives::{Address, B256, Bytes, Log, U64, U128, U256};
use alloy_rpc_types_eth::simulate::SimulatedBlock;
use alloy_sol_types::{SolCall, SolEvent};
use serde::{Deserialize, Serialize};

use super::IERC20;

/// A call or, without `to`, a deployment.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Call {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<Address>,
    pub to: Option<Address>,
    pub data: Bytes,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gas: Option<U64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<U256>,
}

impl Call {
    pub fn new(to: Address, call: &impl SolCall) -> Self {
        Self {
            to: Some(to),
            data: call.abi_encode().into(),
            ..Self::default()
        }
    }

    pub fn sent_by(&self, sender: Address, gas: u64) -> Self {
        Self {
            from: Some(sender),
            gas: Some(U64::from(gas)),
            ..self.clone()
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Header {
    pub number: U64,
    pub hash: B256,
    pub timestamp: U64,
    pub base_fee_per_gas: Option<U128>,
}

/// Names a block as EIP-1898 does. alloy's `BlockId` writes the bare hash, which is not in that standard.
#[derive(Clone, Copy, Debug, Serialize)]
pub(super) struct BlockHash {
    #[serde(rename = "blockHash")]
    pub hash: B256,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct MinedTransaction {
    pub hash: B256,
    pub from: Address,
    pub nonce: Option<U64>,
    pub to: Option<Address>,
    pub input: Bytes,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<U256>,
    #[serde(rename = "accessList", skip_serializing_if = "Option::is_none")]
    pub access_list: Option<Vec<Accessed>>,
}

/// An entry of an access list.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Accessed {
    pub address: Address,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Receipt {
    pub transaction_hash: B256,
    pub block_number: U64,
    pub status: U64,
    pub gas_used: U64,
    pub logs: Vec<Log>,
}

/// A simulated block without its header, whose fields differ between chains.
pub(crate) type SimulatedCalls = SimulatedBlock<NoHeader>;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct NoHeader {}

/// The events of one type that `emitter` logged.
pub(crate) fn events<E: SolEvent>(logs: &[Log], emitter: Address) -> impl Iterator<Item = E> {
    logs.iter()
        .filter(move |log| log.address == emitter)
        .filter_map(|log| E::decode_log_data(&log.data).ok())
}

/// The sum of a token's transfers whose sender and recipient pass the test.
pub(super) fn moved(
    logs: &[Log],
    token: Address,
    between: impl Fn(Address, Address) -> bool,
) -> U256 {
    events::<IERC20::Transfer>(logs, token)
        .filter(|transfer| between(transfer.from, transfer.to))
        .fold(U256::ZERO, |sum, transfer| {
            sum.saturating_add(transfer.value)
        })
}
