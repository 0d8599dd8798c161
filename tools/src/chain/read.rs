//! Typed contract reads, many to a round trip.

use std::marker::PhantomData;

use alloy_json_rpc::{ErrorPayload, RpcSend};
use alloy_primitives::{Address, Bytes};
use alloy_sol_types::SolCall;
use tool_runtime::ToolError;

use super::node::{Batch, Slot, refused};
use super::wire::{BlockHash, Call, Header};
use super::{Chain, Origin, revert};

/// Calls to make together, at a block or around a simulated transaction.
#[derive(Clone, Default)]
pub struct Reads {
    pub(super) calls: Vec<Call>,
    /// The places of the calls that a write does not make again afterwards.
    before_only: Vec<usize>,
}

/// Finds one call's result among the [`Answers`].
pub struct Read<C> {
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
pub struct Answers {
    /// `None` for a probe that was not made again after a write.
    pub(super) outcomes: Vec<Option<Result<Bytes, String>>>,
    pub(super) header: Header,
    /// The chain and the block.
    pub origin: Origin,
}

impl Reads {
    /// No calls yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a call, and gives the handle to its result.
    pub fn add<C: SolCall>(&mut self, contract: Address, call: C) -> Read<C> {
        self.add_from(None, contract, call)
    }

    /// Adds a write's probe that is needed only before its call, which saves the node some work.
    pub fn add_before<C: SolCall>(&mut self, contract: Address, call: C) -> Read<C> {
        self.before_only.push(self.calls.len());
        self.add(contract, call)
    }

    /// Adds a call that is made as `from`, to see whether it would revert. It changes nothing.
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

    /// Whether a write makes the call at this place again after its own.
    pub(super) fn is_read_after(&self, index: usize) -> bool {
        !self.before_only.contains(&index)
    }

    fn queue(&self, batch: &mut Batch, block: impl RpcSend + Copy) -> Vec<Slot<Bytes>> {
        self.calls
            .iter()
            .map(|call| batch.add("eth_call", (call, block)))
            .collect()
    }
}

impl Answers {
    /// What a call returned. A revert is an error that gives its reason.
    ///
    /// # Panics
    /// It may, if `read` belongs to other [`Reads`].
    pub fn get<C: SolCall>(&self, read: Read<C>) -> Result<C::Return, ToolError> {
        let (function, contract) = (C::SIGNATURE, read.contract);
        match &self.outcomes[read.index] {
            Some(Ok(data)) => C::abi_decode_returns_validate(data).map_err(|_| {
                let chain = self.origin.id;
                ToolError::failed(format!("{contract} does not answer {function}: is it the right contract on chain {chain}?"))
            }),
            Some(Err(reason)) => Err(ToolError::failed(format!("{function} on {contract} reverted: {reason}"))),
            None => Err(ToolError::failed(format!("{function} was added with `add_before`, so it has no answer after the call"))),
        }
    }

    /// Why a call reverted, if it did.
    pub fn revert_reason<C>(&self, read: Read<C>) -> Option<&str> {
        let outcome = self.outcomes[read.index].as_ref()?;
        outcome.as_ref().err().map(String::as_str)
    }

    /// The block's time, in Unix seconds.
    pub fn timestamp(&self) -> u64 {
        self.header.timestamp.to()
    }
}

impl Chain {
    /// Reads everything at one block, in two round trips.
    pub async fn read(&self, reads: &Reads) -> Result<Answers, ToolError> {
        self.read_at(&self.read_latest(&Reads::new()).await?, reads)
            .await
    }

    /// Reads in one round trip, during which a new block may come. For values that never change.
    pub async fn read_latest(&self, reads: &Reads) -> Result<Answers, ToolError> {
        let mut batch = self.batch();
        let header = batch.add("eth_getBlockByNumber", ("latest", false));
        let slots = reads.queue(&mut batch, "latest");
        let chain_id = batch.send().await?;
        self.answers(chain_id, header.get().await?, slots).await
    }

    /// Makes one read, in one round trip.
    pub async fn call<C: SolCall>(
        &self,
        contract: Address,
        call: C,
    ) -> Result<C::Return, ToolError> {
        let mut reads = Reads::new();
        let read = reads.add(contract, call);
        self.read_latest(&reads).await?.get(read)
    }

    /// Reads at the block of `earlier`. Naming it by its hash holds even through a reorganisation.
    pub async fn read_at(&self, earlier: &Answers, reads: &Reads) -> Result<Answers, ToolError> {
        let mut batch = self.batch();
        let hash = earlier.header.hash;
        let slots = reads.queue(&mut batch, BlockHash { hash });
        // Behind a load balancer, this node may be a block behind the one that named the hash.
        self.answers(batch.send().await?, earlier.header.clone(), slots)
            .await
            .map_err(ToolError::transient)
    }

    async fn answers(
        &self,
        chain_id: u64,
        header: Header,
        slots: Vec<Slot<Bytes>>,
    ) -> Result<Answers, ToolError> {
        let mut outcomes = Vec::new();
        for slot in slots {
            outcomes.push(Some(match slot.get_or_refusal().await? {
                Ok(data) => Ok(data),
                Err(refusal) => {
                    Err(revert_reason(&refusal).ok_or_else(|| refused("eth_call", &refusal))?)
                }
            }));
        }
        Ok(Answers {
            outcomes,
            origin: self.origin(chain_id, header.number),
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
