//! Getting a batch through a node that limits its callers' rate, or the size of their batches.
//!
//! alloy's retry layer sends a whole batch again, which never passes a limit smaller than the batch.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::{Context, Poll};
use std::time::Duration;

use alloy_json_rpc::{
    ErrorPayload, Id, RequestPacket, Response, ResponsePacket, RpcError, SerializedRequest,
};
use alloy_transport::{BoxTransport, TransportError, TransportErrorKind, TransportFut};
use backon::{BackoffBuilder, ExponentialBuilder};
use tower_service::Service;

/// About twenty seconds in which the node answers nothing.
const PAUSES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(100))
    .with_max_delay(Duration::from_millis(1500))
    .with_jitter()
    .with_max_times(12);

#[derive(Clone)]
pub(super) struct Paced {
    node: BoxTransport,
    /// The largest batch that the node is thought to take.
    batch_limit: Arc<AtomicUsize>,
}

enum Limit {
    Rate,
    BatchSize,
    /// The node gave no reason that is known. A smaller batch costs little to try, but proves nothing.
    Unexplained,
}

impl Paced {
    pub fn new(node: BoxTransport) -> Self {
        let batch_limit = Arc::new(AtomicUsize::new(usize::MAX));
        Self { node, batch_limit }
    }

    /// Every request can safely be made again: even a transaction is the same signed bytes.
    async fn send(
        mut self,
        mut waiting: Vec<SerializedRequest>,
    ) -> Result<ResponsePacket, TransportError> {
        let mut size = self.batch_limit.load(Ordering::Relaxed);
        let (mut answers, mut pauses, mut was_too_large) = (Vec::new(), PAUSES.build(), false);
        while !waiting.is_empty() {
            let count = size.min(waiting.len());
            let packet = match &waiting[..count] {
                [only] => RequestPacket::Single(only.clone()),
                batch => RequestPacket::Batch(batch.to_vec()),
            };
            let (answered, refusal) = sort(self.node.call(packet).await);
            let before = waiting.len();
            waiting.retain(|request| answered.iter().all(|answer| answer.id != *request.id()));
            let taken = before - waiting.len();
            answers.extend(answered);
            if taken > 0 {
                pauses = PAUSES.build();
                if std::mem::take(&mut was_too_large) {
                    self.batch_limit.fetch_min(size, Ordering::Relaxed);
                }
            }
            if taken >= count {
                continue;
            }
            // Some nodes answer as many as they allow, and say nothing of the rest.
            let limit = refusal
                .as_ref()
                .map_or(Some(Limit::Unexplained), limit_behind);
            match (limit, pauses.next()) {
                (Some(Limit::BatchSize), _) if count > 1 => was_too_large = true,
                (Some(Limit::Unexplained), _) if count > 1 => {}
                (Some(Limit::Rate), Some(pause)) => tokio::time::sleep(pause).await,
                _ => return refusal.map_or(Ok(ResponsePacket::Batch(answers)), Err),
            }
            size = (count / 2).max(taken).max(1);
        }
        Ok(ResponsePacket::Batch(answers))
    }
}

/// Separates the answers, which may be errors, from a refusal to answer.
fn sort(reply: Result<ResponsePacket, TransportError>) -> (Vec<Response>, Option<TransportError>) {
    let responses = match reply {
        Ok(ResponsePacket::Single(response)) => vec![response],
        Ok(ResponsePacket::Batch(responses)) => responses,
        Err(error) => return (Vec::new(), Some(error)),
    };
    let (refused, answered): (Vec<_>, Vec<_>) = responses.into_iter().partition(|response| {
        let error = response.payload.as_error();
        error.is_some_and(|error| response.id == Id::None || named_limit(error).is_some())
    });
    let refusal = refused.first().and_then(|first| first.payload.as_error());
    (answered, refusal.cloned().map(RpcError::ErrorResp))
}

fn limit_behind(refusal: &TransportError) -> Option<Limit> {
    match refusal {
        RpcError::ErrorResp(error) => named_limit(error).or(Some(Limit::Unexplained)),
        RpcError::Transport(TransportErrorKind::HttpError(http)) => match http.status {
            429 => Some(Limit::Rate),
            413 => Some(Limit::BatchSize),
            400 => Some(Limit::Unexplained),
            _ => None,
        },
        _ => None,
    }
}

fn named_limit(error: &ErrorPayload) -> Option<Limit> {
    let words = error.message.to_ascii_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| words.contains(phrase));
    let too_large = [
        "too ",
        "limit",
        "exceed",
        "more than",
        "max",
        "size",
        "not ",
        "disabled",
    ];
    // A block that the node lacks is no limit: the call starts again from a newer one.
    if says(&["revert", "header not found"]) {
        None
    } else if says(&["batch"]) && says(&too_large) && !says(&["rate limit"]) {
        Some(Limit::BatchSize)
    } else {
        (error.is_retry_err() || says(&["rate limit", "too many requests"])).then_some(Limit::Rate)
    }
}

impl Service<RequestPacket> for Paced {
    type Response = ResponsePacket;
    type Error = TransportError;
    type Future = TransportFut<'static>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), TransportError>> {
        self.node.poll_ready(context)
    }

    fn call(&mut self, packet: RequestPacket) -> Self::Future {
        Box::pin(self.clone().send(packet.requests().to_vec()))
    }
}
