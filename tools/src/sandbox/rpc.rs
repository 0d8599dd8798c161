//! The JSON-RPC methods that the tools use, and two that development nodes have.

use alloy_json_rpc::{ErrorPayload, Response, ResponsePayload, SerializedRequest};
use alloy_primitives::{Address, Bytes, U64};
use alloy_rpc_types_eth::simulate::{SimCallResult, SimulatePayload};
use alloy_rpc_types_eth::{BlockId, BlockNumberOrTag, Log};
use revm::context::result::ExecutionResult;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::{RawValue, to_raw_value};

use super::CHAIN_ID;
use super::ledger::{BASE_FEE, Ledger};
use crate::chain::wire::{Call, Header, MinedTransaction, NoHeader, SimulatedCalls};

type RpcResult = Result<Box<RawValue>, ErrorPayload>;

#[derive(Serialize)]
struct BlockReply<'a, T> {
    #[serde(flatten)]
    header: &'a Header,
    transactions: Vec<T>,
}

pub(super) fn answer(ledger: &mut Ledger, request: &SerializedRequest) -> Response {
    let payload =
        dispatch(ledger, request).map_or_else(ResponsePayload::Failure, ResponsePayload::Success);
    Response {
        id: request.id().clone(),
        payload,
    }
}

fn dispatch(ledger: &mut Ledger, request: &SerializedRequest) -> RpcResult {
    match request.method() {
        "eth_chainId" => reply(U64::from(CHAIN_ID)),
        "eth_maxPriorityFeePerGas" => reply(U64::from(BASE_FEE / 10)),
        "eth_getBlockByNumber" => {
            let (block, in_full): (_, bool) = params(request)?;
            let block = &ledger.blocks[number(ledger, block)? as usize];
            let (header, mined) = (
                &block.header,
                block.mined.iter().map(|(transaction, _)| transaction),
            );
            match in_full {
                true => reply(BlockReply::<&MinedTransaction> {
                    header,
                    transactions: mined.collect(),
                }),
                false => reply(BlockReply {
                    header,
                    transactions: mined.map(|transaction| transaction.hash).collect(),
                }),
            }
        }
        method @ ("eth_getBalance" | "eth_getTransactionCount") => {
            let (address, block): (Address, _) = params(request)?;
            let account = ledger
                .state_at(number(ledger, block)?)
                .account(address)
                .unwrap_or_default();
            if method == "eth_getBalance" {
                reply(account.balance)
            } else {
                reply(U64::from(account.nonce))
            }
        }
        method @ ("eth_getTransactionByHash" | "eth_getTransactionReceipt") => {
            let [hash] = params(request)?;
            match ledger.find(hash).and_then(|block| block.mined.as_ref()) {
                Some((transaction, _)) if method == "eth_getTransactionByHash" => {
                    reply(transaction)
                }
                mined => reply(mined.map(|(_, receipt)| receipt)),
            }
        }
        "eth_call" => {
            let (call, block): (Call, _) = params(request)?;
            match ledger
                .try_calls(number(ledger, block)?, false, vec![call])
                .map_err(refusal)?
                .remove(0)
            {
                ExecutionResult::Success { output, .. } => reply(output.data()),
                ExecutionResult::Revert { output, .. } => Err(ErrorPayload {
                    code: 3,
                    message: "execution reverted".into(),
                    data: Some(reply(output)?),
                }),
                ExecutionResult::Halt { reason, .. } => Err(refusal(reason.to_string())),
            }
        }
        "eth_simulateV1" => {
            let (payload, block): (SimulatePayload<Call>, _) = params(request)?;
            let Ok([only]) = <[_; 1]>::try_from(payload.block_state_calls) else {
                return Err(refusal("the sandbox simulates one block".to_owned()));
            };
            let results = ledger
                .try_calls(number(ledger, block)?, true, only.calls)
                .map_err(refusal)?;
            reply([SimulatedCalls {
                inner: NoHeader {},
                calls: results.into_iter().map(simulated).collect(),
            }])
        }
        "eth_sendRawTransaction" => {
            let [raw]: [Bytes; 1] = params(request)?;
            reply(ledger.mine_signed(&raw).map_err(refusal)?)
        }
        "eth_sendTransaction" => {
            let [call] = params(request)?;
            reply(ledger.execute(call).map_err(refusal)?)
        }
        "evm_mine" => {
            let [timestamp]: [u64; 1] = params(request)?;
            if timestamp < ledger.head().timestamp.to() || timestamp > u64::MAX / 2 {
                return Err(refusal("the timestamp is out of range".to_owned()));
            }
            ledger.seal(timestamp, None, Vec::new());
            reply(U64::ZERO)
        }
        _ => Err(ErrorPayload::method_not_found()),
    }
}

fn simulated(result: ExecutionResult) -> SimCallResult {
    let logs = result.logs().iter().filter(|_| result.is_success());
    let log = |inner| Log {
        inner,
        ..Log::default()
    };
    SimCallResult {
        status: result.is_success(),
        gas_used: result.tx_gas_used(),
        return_data: result.output().cloned().unwrap_or_default(),
        logs: logs.cloned().map(log).collect(),
        ..SimCallResult::default()
    }
}

fn number(ledger: &Ledger, block: BlockId) -> Result<u64, ErrorPayload> {
    let found = match block {
        BlockId::Hash(hash) => ledger.find(hash.block_hash),
        BlockId::Number(BlockNumberOrTag::Number(number)) => {
            (usize::try_from(number).ok()).and_then(|number| ledger.blocks.get(number))
        }
        BlockId::Number(BlockNumberOrTag::Earliest) => ledger.blocks.first(),
        // Each block is final as soon as it is mined.
        BlockId::Number(_) => ledger.blocks.last(),
    };
    found
        .map(|block| block.header.number.to())
        .ok_or_else(|| refusal("header not found".to_owned()))
}

fn params<T: DeserializeOwned>(request: &SerializedRequest) -> Result<T, ErrorPayload> {
    serde_json::from_str(request.params().map_or("[]", RawValue::get))
        .map_err(|_| ErrorPayload::invalid_params())
}

fn reply(value: impl Serialize) -> RpcResult {
    to_raw_value(&value).map_err(|_| ErrorPayload::internal_error())
}

fn refusal(message: String) -> ErrorPayload {
    ErrorPayload {
        code: -32000,
        message: message.into(),
        data: None,
    }
}
