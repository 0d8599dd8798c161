//! Replies as HTTP responses: plain JSON, or an event stream when other messages come first.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use tokio::task::JoinHandle;

use crate::doors::mcp::server::{FaultKind, Peer, Reply};

/// Shorter than the idle timeouts of common proxies. It also finds clients that have vanished.
const KEEP_ALIVE: Duration = Duration::from_secs(15);
const COMMENT: &[u8] = b":\n\n";

pub(super) fn accepted() -> Response {
    StatusCode::ACCEPTED.into_response()
}

pub(super) fn json(reply: &Reply) -> Response {
    let mut body = Vec::with_capacity(256);
    reply.write(&mut body);
    let mut response = Response::new(Body::from(body));
    *response.status_mut() = status(reply);
    response
        .headers_mut()
        .insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}

fn status(reply: &Reply) -> StatusCode {
    let Reply::Fault(_, fault) = reply else {
        return StatusCode::OK;
    };
    match fault.kind {
        FaultKind::UnknownMethod(revision) if revision.is_modern() => StatusCode::NOT_FOUND,
        // To a legacy client a 404 would mean that its session has expired.
        FaultKind::UnknownMethod(_) | FaultKind::InvalidParams | FaultKind::Internal => {
            StatusCode::OK
        }
        FaultKind::NotJson
        | FaultKind::InvalidRequest
        | FaultKind::MissingMeta
        | FaultKind::HeaderMismatch
        | FaultKind::MissingCapability
        | FaultKind::UnsupportedVersion => StatusCode::BAD_REQUEST,
    }
}

/// The response to a request that is finished.
pub(super) fn at_once(peer: &Peer, reply: &Reply) -> Response {
    match peer.outbox.take() {
        earlier if earlier.is_empty() => json(reply),
        earlier => event_stream(events(earlier, Some(reply)).into()),
    }
}

/// A request whose work goes on in a task. Dropping it tells that work that the client has gone.
pub(super) struct Exchange {
    peer: Arc<Peer>,
    work: JoinHandle<Option<Reply>>,
}

impl Exchange {
    pub(super) fn new(peer: Arc<Peer>, work: JoinHandle<Option<Reply>>) -> Self {
        Self { peer, work }
    }

    /// Waits for the first thing to send, which settles the response's form and status.
    pub(super) async fn respond(mut self, is_request: bool) -> Response {
        tokio::select! {
            finished = &mut self.work => match finished {
                Ok(Some(reply)) => at_once(&self.peer, &reply),
                // A cancelled request gets no reply, but must get a response.
                Ok(None) if is_request => event_stream(Body::empty()),
                Ok(None) => accepted(),
                Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
            },
            () = self.peer.outbox.filled() => self.stream(),
        }
    }

    pub(super) fn stream(self) -> Response {
        let chunks = stream::unfold(Some(self), async |exchange| {
            let mut exchange = exchange?;
            let outbox = &exchange.peer.outbox;
            let chunk = tokio::select! {
                finished = &mut exchange.work => {
                    return Some((events(outbox.take(), finished.ok().flatten().as_ref()), None));
                }
                () = outbox.filled() => events(outbox.take(), None),
                () = tokio::time::sleep(KEEP_ALIVE) => COMMENT.into(),
            };
            Some((chunk, Some(exchange)))
        });
        event_stream(Body::from_stream(chunks.map(Ok::<_, Infallible>)))
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        let _ = self.peer.gone.set(());
    }
}

fn events(mut lines: Vec<u8>, reply: Option<&Reply>) -> Vec<u8> {
    if let Some(reply) = reply {
        reply.write(&mut lines);
    }
    let lines = lines
        .split(|&byte| byte == b'\n')
        .filter(|line| !line.is_empty());
    lines
        .flat_map(|line| [b"data: ", line, b"\n\n"])
        .collect::<Vec<_>>()
        .concat()
}

fn event_stream(body: Body) -> Response {
    let headers = [
        (CONTENT_TYPE, "text/event-stream"),
        (CACHE_CONTROL, "no-cache"),
    ];
    (headers, [("x-accel-buffering", "no")], body).into_response()
}
