//! A connection to one chain, and batches of requests to it.

use std::fmt;
use std::future::poll_fn;
use std::marker::PhantomData;
use std::sync::OnceLock;

use alloy_json_rpc::{
    ErrorPayload, Id, Request, RequestPacket, Response, ResponsePayload, RpcError,
    SerializedRequest,
};
use alloy_primitives::U64;
use alloy_transport::{BoxTransport, IntoBoxTransport, TransportError};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tool_runtime::ToolError;
use tower_service::Service;

use super::http::Http;
use super::quote;

/// One chain, behind any alloy transport. Every round trip checks the node's chain id.
#[derive(Clone)]
pub struct Chain {
    transport: BoxTransport,
    id: OnceLock<u64>,
    /// Tells one sandbox from another, since they share a chain id and addresses.
    sandbox: Option<u64>,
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
        Self {
            transport: BoxTransport::new(transport),
            id: OnceLock::new(),
            sandbox: None,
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
        Self {
            transport: BoxTransport::new(wrap(self.transport)),
            ..self
        }
    }

    #[cfg(feature = "sandbox")]
    pub(crate) fn in_sandbox(self, instance: u64) -> Self {
        Self {
            sandbox: Some(instance),
            ..self
        }
    }

    /// Names the chain with this id in stored keys.
    pub(crate) fn realm(&self, id: u64) -> String {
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

    /// One round trip.
    pub(super) async fn send(&self, mut batch: Batch) -> Result<Replies, ToolError> {
        let reported = batch.add::<U64>("eth_chainId", Value::Array(Vec::new()));
        let mut transport = self.transport.clone();
        poll_fn(|task| transport.poll_ready(task))
            .await
            .map_err(unreachable_node)?;
        let packet = transport
            .call(RequestPacket::Batch(batch.0))
            .await
            .map_err(unreachable_node)?;
        let mut replies = Replies {
            responses: packet.responses().to_vec(),
            chain_id: 0,
        };
        replies.chain_id = replies.get(reported)?.to();
        let expected = *self.id.get_or_init(|| replies.chain_id);
        if replies.chain_id != expected {
            let found = replies.chain_id;
            return Err(ToolError::failed(format!(
                "the node is on chain {found}, but chain {expected} is expected"
            )));
        }
        Ok(replies)
    }

    /// One request, in a round trip of its own.
    pub(super) async fn ask<T: DeserializeOwned>(
        &self,
        method: &'static str,
        params: Value,
    ) -> Result<T, ToolError> {
        let mut batch = Batch::default();
        let slot = batch.add(method, params);
        self.send(batch).await?.get(slot)
    }
}

impl fmt::Debug for Chain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Chain")
            .field("id", &self.id.get())
            .finish_non_exhaustive()
    }
}

fn unreachable_node(error: TransportError) -> ToolError {
    let cause = match &error {
        RpcError::Transport(kind) => kind.to_string(),
        _ => "its reply is not JSON-RPC".to_owned(),
    };
    ToolError::failed(format!("the node did not answer: {cause}")).transient()
}

#[derive(Default)]
pub(super) struct Batch(Vec<SerializedRequest>);

/// Where in a batch's replies a `T` will be.
pub(super) struct Slot<T> {
    id: Id,
    method: &'static str,
    reply: PhantomData<fn() -> T>,
}

impl Batch {
    pub fn add<T>(&mut self, method: &'static str, params: Value) -> Slot<T> {
        let id = Id::Number(self.0.len() as u64);
        self.0.push(
            Request::new(method, id.clone(), params)
                .serialize()
                .expect("a JSON value serialises"),
        );
        Slot {
            id,
            method,
            reply: PhantomData,
        }
    }
}

pub(super) struct Replies {
    responses: Vec<Response>,
    pub chain_id: u64,
}

impl Replies {
    pub fn get<T: DeserializeOwned>(&self, slot: Slot<T>) -> Result<T, ToolError> {
        let method = slot.method;
        self.get_or_refusal(slot)?
            .map_err(|refusal| refused(method, refusal))
    }

    /// Keeps the node's own error apart from a missing or garbled reply.
    pub fn get_or_refusal<T: DeserializeOwned>(
        &self,
        slot: Slot<T>,
    ) -> Result<Result<T, &ErrorPayload>, ToolError> {
        let method = slot.method;
        let with_id = |id: &Id| {
            self.responses
                .iter()
                .find(|response| response.id == *id)
                .map(|response| &response.payload)
        };
        match (with_id(&slot.id), with_id(&Id::None)) {
            (Some(ResponsePayload::Success(json)), _) => {
                serde_json::from_str(json.get()).map(Ok).map_err(|_| {
                    ToolError::failed(format!(
                        "the node's reply to {method} has an unexpected form"
                    ))
                })
            }
            (Some(ResponsePayload::Failure(refusal)), _) => Ok(Err(refusal)),
            (None, Some(ResponsePayload::Failure(refusal))) => {
                Err(refused("a batch of requests", refusal))
            }
            (None, _) => {
                Err(ToolError::failed(format!("the node left {method} unanswered")).transient())
            }
        }
    }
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
