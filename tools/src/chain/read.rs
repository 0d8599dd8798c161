//! Typed contract reads, many to a round trip.

use std::marker::PhantomData;

use alloy_json_rpc::ErrorPayload;
use alloy_primitives::{Address, Bytes};
use alloy_sol_types::SolCall;
use serde_json::{Value, json};
use tool_runtime::ToolError;

use super::node::{Batch, Replies, Slot, refused};
use super::wire::{Call, Header};
use super::{Chain, Origin, revert};

/// Calls to make together, at a block or around a simulated transaction.
#[derive(Clone, Default)]
pub(crate) struct Reads {
    pub(super) calls: Vec<Call>,
}

/// Finds one call's result among the [`Answers`].
pub(crate) struct Read<C> {
    index: usize,
    contract: Address,
    call: PhantomData<fn() -> C>,
}

impl<C> Clone for Read<C> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<C> Copy for Read<C> {}

/// What each call returned, or why it reverted.
pub(crate) struct Answers {
    pub(super) outcomes: Vec<Result<Bytes, String>>,
    pub(super) header: Header,
    pub origin: Origin,
}

impl Reads {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn add<C: SolCall>(&mut self, contract: Address, call: C) -> Read<C> {
        self.add_from(None, contract, call)
    }

    pub fn add_from<C: SolCall>(
        &mut self,
        from: Option<Address>,
        contract: Address,
        call: C,
    ) -> Read<C> {
        self.calls.push(Call {
            from,
            ..Call::new(contract, &call)
        });
        Read {
            index: self.calls.len() - 1,
            contract,
            call: PhantomData,
        }
    }

    fn queue(&self, batch: &mut Batch, block: &Value) -> Vec<Slot<Bytes>> {
        self.calls
            .iter()
            .map(|call| batch.add("eth_call", json!([call, block])))
            .collect()
    }
}

impl Answers {
    pub fn get<C: SolCall>(&self, read: Read<C>) -> Result<C::Return, ToolError> {
        let (function, contract) = (C::SIGNATURE, read.contract);
        match &self.outcomes[read.index] {
            Ok(data) => C::abi_decode_returns_validate(data).map_err(|_| {
                let chain = self.origin.id;
                ToolError::failed(format!("{contract} does not answer {function}: is it the right contract on chain {chain}?"))
            }),
            Err(reason) => Err(ToolError::failed(format!("{function} on {contract} reverted: {reason}"))),
        }
    }

    pub fn revert_reason<C>(&self, read: Read<C>) -> Option<&str> {
        self.outcomes[read.index].as_ref().err().map(String::as_str)
    }

    /// The block's time, in Unix seconds.
    pub fn timestamp(&self) -> u64 {
        self.header.timestamp.to()
    }
}

impl Chain {
    /// Reads everything at one block, in two round trips.
    pub(crate) async fn read(&self, reads: &Reads) -> Result<Answers, ToolError> {
        self.read_at(&self.read_latest(&Reads::new()).await?, reads)
            .await
    }

    /// Reads in one round trip, during which a new block may come. For values that never change.
    pub(crate) async fn read_latest(&self, reads: &Reads) -> Result<Answers, ToolError> {
        let mut batch = Batch::default();
        let header = batch.add("eth_getBlockByNumber", json!(["latest", false]));
        let slots = reads.queue(&mut batch, &json!("latest"));
        let replies = self.send(batch).await?;
        self.answers(&replies, replies.get(header)?, slots)
    }

    pub(crate) async fn read_one<C: SolCall>(
        &self,
        contract: Address,
        call: C,
    ) -> Result<C::Return, ToolError> {
        let mut reads = Reads::new();
        let read = reads.add(contract, call);
        self.read_latest(&reads).await?.get(read)
    }

    /// Reads at the block of `earlier`. Naming it by its hash holds even through a reorganisation.
    pub(crate) async fn read_at(
        &self,
        earlier: &Answers,
        reads: &Reads,
    ) -> Result<Answers, ToolError> {
        let mut batch = Batch::default();
        let slots = reads.queue(&mut batch, &json!({ "blockHash": earlier.header.hash }));
        // Behind a load balancer, this node may be a block behind the one that named the hash.
        self.answers(&self.send(batch).await?, earlier.header.clone(), slots)
            .map_err(ToolError::transient)
    }

    fn answers(
        &self,
        replies: &Replies,
        header: Header,
        slots: Vec<Slot<Bytes>>,
    ) -> Result<Answers, ToolError> {
        let outcome = |slot| match replies.get_or_refusal(slot)? {
            Ok(data) => Ok(Ok(data)),
            Err(refusal) => revert_reason(refusal)
                .map(Err)
                .ok_or_else(|| refused("eth_call", refusal)),
        };
        let outcomes = slots.into_iter().map(outcome).collect::<Result<_, _>>()?;
        Ok(Answers {
            outcomes,
            origin: self.origin(replies.chain_id, header.number),
            header,
        })
    }
}

/// Why the contract failed, or `None` when it was the node that did.
pub(super) fn revert_reason(refusal: &ErrorPayload) -> Option<String> {
    let message = refusal.message.to_ascii_lowercase();
    if [
        "out of gas",
        "outofgas",
        "invalid opcode",
        "invalidfeopcode",
    ]
    .iter()
    .any(|words| message.contains(words))
    {
        Some("it runs out of gas".to_owned())
    } else {
        message
            .contains("revert")
            .then(|| revert::explain(&refusal.as_revert_data().unwrap_or_default()))
    }
}
