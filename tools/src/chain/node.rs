//! A connection to one chain, and batches of requests to it.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, OnceLock};

use alloy_json_rpc::{ErrorPayload, RpcError, RpcRecv, RpcSend};
use alloy_primitives::{Address, U64};
use alloy_rpc_client::{BatchRequest, RpcClient, Waiter};
use alloy_transport::{BoxTransport, IntoBoxTransport, TransportError};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tool_runtime::ToolError;

use super::http::Http;
use super::pacing::Paced;
use super::{Amount, Budget, Token, Wallet, quote};

/// An empty list, since some nodes refuse a request that has no `params`.
pub(super) const NO_PARAMS: [(); 0] = [];

/// One chain behind any alloy transport, with the account that writes to it and the operator's limits.
///
/// Every batch checks the node's chain id, waits if it is rate-limited, and splits if it is too large.
#[derive(Clone)]
pub struct Chain {
    transport: BoxTransport,
    client: RpcClient,
    id: OnceLock<u64>,
    /// Tells one sandbox from another, since they share a chain id and addresses.
    sandbox: Option<u64>,
    pub(super) wallet: Option<Wallet>,
    pub(super) max_amount: Option<Amount>,
    pub(super) budget: Option<Budget>,
    pub(super) learnt: Arc<Learnt>,
}

/// What never changes about a chain and its node.
#[derive(Default)]
pub(super) struct Learnt {
    pub tokens: Mutex<HashMap<Address, Token>>,
    pub charges_for_posting: OnceLock<bool>,
    pub lacks_simulation: OnceLock<()>,
}

/// Where a result comes from.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Origin {
    /// The chain id.
    pub id: u64,
    /// The block that was read, or that holds the transaction.
    pub block: u64,
    /// True for the built-in sandbox, whose funds are not real.
    pub sandbox: bool,
}

impl Chain {
    /// The chain behind `transport`. Its id is the first that the node reports.
    pub fn new(transport: impl IntoBoxTransport) -> Self {
        let transport = transport.into_box_transport();
        Self {
            client: RpcClient::new(Paced::new(transport.clone()), false),
            transport,
            id: OnceLock::new(),
            sandbox: None,
            wallet: None,
            max_amount: None,
            budget: None,
            learnt: Arc::default(),
        }
    }

    /// The chain at an HTTP or HTTPS endpoint. No part of `url` ever appears in an error.
    pub fn http(url: &str) -> Result<Self, ToolError> {
        Http::new(url).map(Self::new)
    }

    /// Refuses a node that is on any other chain.
    #[must_use]
    pub fn with_id(self, id: u64) -> Self {
        Self {
            id: id.into(),
            ..self
        }
    }

    /// Wraps the transport, as in one of alloy's throttling or fallback layers.
    #[must_use]
    pub fn layer<T: IntoBoxTransport>(self, wrap: impl FnOnce(BoxTransport) -> T) -> Self {
        let Self {
            transport, client, ..
        } = Self::new(wrap(self.transport.clone()));
        Self {
            transport,
            client,
            ..self
        }
    }

    /// Writes with `wallet`, and refuses a node that is not on its chain.
    #[must_use]
    pub fn wallet(self, wallet: Wallet) -> Self {
        Self {
            id: wallet.chain_id.map_or(self.id, OnceLock::from),
            wallet: Some(wallet),
            ..self
        }
    }

    /// Caps what one write may pay, or may get for what it redeems, in whole tokens.
    #[must_use]
    pub fn max_amount(mut self, amount: Amount) -> Self {
        self.max_amount = Some(amount);
        self
    }

    /// Caps what all writes together may pay in any 24 hours, across every process on the store.
    #[must_use]
    pub fn daily_budget(mut self, budget: Budget) -> Self {
        self.budget = Some(budget);
        self
    }

    /// The account that writes, if there is one.
    pub fn account(&self) -> Option<Address> {
        self.wallet.as_ref().map(Wallet::address)
    }

    /// Whether writes are signed here, rather than refused or returned unsigned.
    pub fn can_sign(&self) -> bool {
        self.wallet.as_ref().is_some_and(Wallet::can_sign)
    }

    /// The chain's id, which is known once a key is set or the node has answered.
    pub(super) fn known_id(&self) -> u64 {
        self.id.get().copied().unwrap_or_default()
    }

    #[cfg(feature = "sandbox")]
    pub(crate) fn in_sandbox(self, instance: u64) -> Self {
        Self {
            sandbox: Some(instance),
            ..self
        }
    }

    /// Names the chain with this id in stored keys. Each sandbox has a name of its own.
    pub fn realm(&self, id: u64) -> String {
        self.sandbox.map_or_else(
            || id.to_string(),
            |instance| format!("sandbox-{instance:x}"),
        )
    }

    pub(crate) fn origin(&self, id: u64, block: U64) -> Origin {
        Origin {
            id,
            block: block.to(),
            sandbox: self.sandbox.is_some(),
        }
    }

    /// Requests to make in one round trip.
    pub(super) fn batch(&self) -> Batch<'_> {
        Batch {
            chain: self,
            requests: self.client.new_batch(),
        }
    }

    /// One request, in a round trip of its own.
    pub(super) async fn ask<T: RpcRecv>(
        &self,
        method: &'static str,
        params: impl RpcSend,
    ) -> Result<T, ToolError> {
        let mut batch = self.batch();
        let slot = batch.add(method, params);
        batch.send().await?;
        slot.get().await
    }
}

impl fmt::Debug for Chain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Chain")
            .field("id", &self.id.get())
            .finish_non_exhaustive()
    }
}

pub(super) struct Batch<'a> {
    chain: &'a Chain,
    requests: BatchRequest<'a>,
}

/// Holds one request's reply, once its batch has been sent.
pub(super) struct Slot<T> {
    method: &'static str,
    reply: Waiter<T>,
}

impl Batch<'_> {
    pub fn add<T: RpcRecv>(&mut self, method: &'static str, params: impl RpcSend) -> Slot<T> {
        let reply = self.requests.add_call(method, &params);
        let reply = reply.expect("a request's parameters are JSON");
        Slot { method, reply }
    }

    /// Gives the chain's id, having checked it.
    pub async fn send(mut self) -> Result<u64, ToolError> {
        let reported = self.add::<U64>("eth_chainId", NO_PARAMS);
        self.requests.send().await.map_err(batch_failure)?;
        let found = reported.get().await?.to();
        match *self.chain.id.get_or_init(|| found) {
            expected if expected == found => Ok(found),
            expected => Err(ToolError::failed(format!(
                "the node is on chain {found}, but chain {expected} is expected"
            ))),
        }
    }
}

impl<T: RpcRecv> Slot<T> {
    pub async fn get(self) -> Result<T, ToolError> {
        let method = self.method;
        let reply = self.get_or_refusal().await?;
        reply.map_err(|refusal| refused(method, &refusal))
    }

    /// Keeps the node's own error apart from a missing or garbled reply.
    pub async fn get_or_refusal(self) -> Result<Result<T, ErrorPayload>, ToolError> {
        let method = self.method;
        match self.reply.await {
            Ok(reply) => Ok(Ok(reply)),
            Err(RpcError::ErrorResp(refusal)) => Ok(Err(refusal)),
            Err(RpcError::Transport(_)) => {
                Err(ToolError::failed(format!("the node left {method} unanswered")).transient())
            }
            Err(_) => Err(ToolError::failed(format!(
                "the node's reply to {method} has an unexpected form"
            ))),
        }
    }
}

fn batch_failure(error: TransportError) -> ToolError {
    let cause = match &error {
        RpcError::ErrorResp(refusal) => return refused("a request", refusal),
        RpcError::Transport(kind) => kind.to_string(),
        _ => "its reply is not JSON-RPC".to_owned(),
    };
    ToolError::failed(format!("the node did not answer: {cause}")).transient()
}

pub(super) fn refused(what: &str, refusal: &ErrorPayload) -> ToolError {
    let error = ToolError::failed(format!(
        "the node refused {what}: {}",
        quote(&refusal.message)
    ));
    if refusal.is_retry_err() {
        error.transient()
    } else {
        error
    }
}
