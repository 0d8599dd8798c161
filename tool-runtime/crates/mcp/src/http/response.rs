//! Replies as HTTP responses: plain JSON, or an event stream when other messages come first.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use futures_util::{FutureExt, StreamExt, stream};
use tokio::task::JoinHandle;
use tokio_util::task::TaskTracker;

use super::pools::Admission;
use crate::server::{FaultKind, Peer, Reply};

/// Shorter than the idle timeouts of common proxies. It also finds clients that have vanished.
const KEEP_ALIVE: Duration = Duration::from_secs(15);
const COMMENT: &[u8] = b":\n\n";

pub(super) fn accepted() -> Response {
    StatusCode::ACCEPTED.into_response()
}

pub(super) fn json(status: StatusCode, body: Bytes) -> Response {
    let mut response = Response::new(Body::from(body));
    *response.status_mut() = status;
    response
        .headers_mut()
        .insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}

fn status(reply: &Reply) -> StatusCode {
    let Reply::Fault(_, fault) = reply else {
        return StatusCode::OK;
    };
    match fault.kind() {
        FaultKind::UnknownMethod(revision) if revision.is_modern() => StatusCode::NOT_FOUND,
        // To a legacy client a 404 would mean that its session has expired.
        FaultKind::UnknownMethod(_)
        | FaultKind::InvalidParams
        | FaultKind::ResourceNotFound
        | FaultKind::Internal => StatusCode::OK,
        FaultKind::NotJson
        | FaultKind::InvalidRequest
        | FaultKind::MissingMeta
        | FaultKind::HeaderMismatch
        | FaultKind::MissingCapability
        | FaultKind::UnsupportedVersion => StatusCode::BAD_REQUEST,
    }
}

/// The response to a request that is finished.
pub(super) fn at_once(peer: &Peer, reply: &Reply, admission: &Arc<Admission>) -> Response {
    match peer.outbox.take() {
        earlier if earlier.is_empty() => json(status(reply), encode(reply, admission, line)),
        earlier => event_stream(last_events(&earlier, reply, admission).into()),
    }
}

/// The reply as `write` spells it, or an error in its place if its user has left too much unread.
/// That is not a 503, which would invite the client to run the call again.
fn encode(reply: &Reply, admission: &Arc<Admission>, write: impl Fn(&Reply) -> Vec<u8>) -> Bytes {
    admission
        .reserve_reply(write(reply))
        .unwrap_or_else(|| write(&reply.dropped()).into())
}

/// A request whose work goes on in a task. Dropping it tells that work that the client has gone.
pub(super) struct Exchange {
    peer: Arc<Peer>,
    work: JoinHandle<Option<Reply>>,
    admission: Arc<Admission>,
}

impl Exchange {
    pub(super) fn start(
        tasks: &TaskTracker,
        peer: Arc<Peer>,
        admission: Arc<Admission>,
        work: impl Future<Output = Option<Reply>> + Send + 'static,
    ) -> Self {
        // Work can outlast its client, and counts as an open request until it ends.
        let held = admission.clone();
        let work = tasks.spawn(work.inspect(move |_| drop(held)));
        Self {
            peer,
            work,
            admission,
        }
    }

    /// Waits for the first thing to send, which settles the response's form and status.
    pub(super) async fn respond(mut self, is_request: bool) -> Response {
        tokio::select! {
            finished = &mut self.work => match finished {
                Ok(Some(reply)) => at_once(&self.peer, &reply, &self.admission),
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
                    let last = match finished {
                        Ok(Some(reply)) => last_events(&outbox.take(), &reply, &exchange.admission),
                        _ => events(&outbox.take()).into(),
                    };
                    return Some((last, None));
                }
                () = outbox.filled() => events(&outbox.take()).into(),
                () = tokio::time::sleep(KEEP_ALIVE) => Bytes::from_static(COMMENT),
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

fn line(reply: &Reply) -> Vec<u8> {
    let mut line = Vec::with_capacity(256);
    reply.write(&mut line);
    line
}

fn last_events(earlier: &[u8], reply: &Reply, admission: &Arc<Admission>) -> Bytes {
    encode(reply, admission, |reply| {
        let mut lines = earlier.to_vec();
        reply.write(&mut lines);
        events(&lines)
    })
}

fn events(lines: &[u8]) -> Vec<u8> {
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
