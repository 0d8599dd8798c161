//! From a message to its outcome.

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{Either, join_all, ready};
use serde_json::{Value, json};
use tokio::sync::SetOnce;
use tokio::time::timeout;
use tokio_util::task::TaskTracker;

use super::Server;
use super::call::ToolCall;
use super::elicitation::{self, SuspendedCalls};
use super::fault::{Fault, FaultKind};
use super::listing::Listings;
use super::outline::Outline;
use super::peer::{Handshake, Peer};
use super::relay::{Relay, Topic};
use super::reply::{Body, Reply};
use super::request::{self, Id, Message, Request};
use super::revision::Revision;
use crate::context::{Answer, Caller};
use crate::error::{ToolError, excerpt};
use crate::fair_share::FairShare;
use crate::json::{Document, Json, Node};
use crate::limits::exceeded;
use crate::platform::BoxFuture;
use crate::registry::Registry;

/// What a message may hold besides its arguments.
const ENVELOPE_BYTES: usize = 64 << 10;
const MAX_BATCH: usize = 100;
const MAX_BATCHED_BYTES: usize = 64 << 20;
/// How long cancelled calls get to record what they have done.
const CANCELLATION_TIME: Duration = Duration::from_secs(3);

/// A running server.
pub(crate) struct Dispatcher {
    pub(super) server: Server,
    pub(super) relay: Arc<Relay>,
    pub(super) suspended: SuspendedCalls,
    listings: Listings,
    /// Results that are waiting for the rest of their batch.
    batched_bytes: FairShare,
    /// Work that shutdown waits for. Transports spawn every [`Outcome::Later`] here.
    pub(crate) tasks: TaskTracker,
    /// Set when shutdown starts.
    pub(crate) closing: SetOnce<()>,
    /// Set when running calls are to be cancelled.
    pub(crate) abandoned: SetOnce<()>,
}

/// The reply to a message, if it gets one.
pub(crate) enum Outcome {
    Now(Option<Reply>),
    Later(BoxFuture<'static, Option<Reply>>),
}

impl Outcome {
    pub(super) fn later(work: impl Future<Output = Option<Reply>> + Send + 'static) -> Self {
        Self::Later(Box::pin(work))
    }

    fn fault(id: Option<Id>, fault: Fault) -> Self {
        Self::Now(Some(Reply::Fault(id, fault)))
    }
}

/// A transport's own check of each request, made before anything runs.
pub(crate) type Check<'a> = &'a mut dyn FnMut(&Request<'_>) -> Result<(), Fault>;

enum Step {
    Done(Outcome),
    Call(ToolCall),
}

impl Dispatcher {
    /// `replicated` says whether a client's next message may reach another process.
    pub(crate) fn new(server: Server, replicated: bool) -> Arc<Self> {
        let store = server.registry.store();
        Arc::new(Self {
            relay: Arc::new(Relay::new(
                (replicated && store.is_durable()).then(|| store.clone()),
            )),
            suspended: SuspendedCalls::new(store.clone()),
            batched_bytes: FairShare::new(
                MAX_BATCHED_BYTES.max(server.registry.limits().result_bytes),
            ),
            server,
            listings: Listings::default(),
            tasks: TaskTracker::new(),
            closing: SetOnce::new(),
            abandoned: SetOnce::new(),
        })
    }

    pub(crate) fn registry(&self) -> &Registry {
        &self.server.registry
    }

    pub(crate) fn caller(&self) -> &Caller {
        &self.server.caller
    }

    pub(crate) fn max_message_bytes(&self) -> usize {
        self.registry()
            .limits()
            .argument_bytes
            .saturating_add(ENVELOPE_BYTES)
    }

    /// Handles one message as far as it goes without waiting.
    pub(crate) fn receive(
        self: &Arc<Self>,
        peer: &Arc<Peer>,
        bytes: Vec<u8>,
        check: Check<'_>,
    ) -> Outcome {
        let not_json = |bytes: &[u8], why: String| {
            let id = Outline::of(bytes).request().map(|(id, _)| id);
            Outcome::fault(
                id,
                Fault::new(
                    FaultKind::NotJson,
                    format!("the message is not JSON: {why}"),
                ),
            )
        };
        let text = match String::from_utf8(bytes) {
            Ok(text) => text,
            Err(error) => return not_json(error.as_bytes(), error.utf8_error().to_string()),
        };
        // The arguments are two levels into a message.
        let nesting = self.registry().limits().nesting;
        let document = match Document::parse_owned(text, nesting.saturating_add(2)) {
            Ok(document) => document,
            Err((text, error)) if error.is_too_deep() => {
                let error = exceeded("the message is nested too deeply", "nesting", nesting);
                return Outcome::Now(Some(refuse(&Outline::of(text.as_bytes()), error)));
            }
            Err((text, error)) => return not_json(text.as_bytes(), error.to_string()),
        };
        let root = document.root();
        if let Node::Array(_) = root.node() {
            return self.batch(peer, root, check);
        }
        match Message::read(root) {
            Ok(Message::Request(id, request)) => {
                match request.and_then(|request| self.route(peer, &id, &request, check)) {
                    Ok(Step::Call(call)) => call.start(self, peer, id, document),
                    Ok(Step::Done(outcome)) => outcome,
                    Err(fault) => Outcome::fault(Some(id), fault),
                }
            }
            Ok(Message::Notification {
                method: "notifications/cancelled",
                params,
            }) => {
                let id = params
                    .and_then(|params| params.get("requestId"))
                    .and_then(Id::read);
                self.deliver(Topic::Cancellation, peer, id, Answer::Decline)
            }
            Ok(Message::Notification { .. }) => Outcome::Now(None),
            Ok(Message::Response { id, result }) => self.deliver(
                Topic::Answer,
                peer,
                id,
                result
                    .and_then(elicitation::read_answer)
                    .unwrap_or(Answer::Decline),
            ),
            Err(fault) => Outcome::fault(root.get("id").and_then(Id::read), fault),
        }
    }

    /// The reply to a message longer than [`max_message_bytes`](Self::max_message_bytes).
    #[cfg(feature = "cli")]
    pub(crate) fn too_long(&self, message: &Outline) -> Reply {
        let limit = self.registry().limits().argument_bytes;
        refuse(
            message,
            exceeded("the message is too long", "argument_bytes", limit),
        )
    }

    fn route(
        self: &Arc<Self>,
        peer: &Arc<Peer>,
        id: &Id,
        request: &Request<'_>,
        check: Check<'_>,
    ) -> Result<Step, Fault> {
        check(request)?;
        let terms = request.terms(|| peer.handshake())?;
        let revision = terms.revision;
        let body = match (request.method, revision.is_modern()) {
            ("tools/call", _) => {
                return ToolCall::read(self, peer, id, request, terms).map(Step::Call);
            }
            ("tools/list", _) => {
                let cursor = request::text("cursor", request.param("cursor"))?;
                Body::Tools(self.listings.page(
                    self.registry(),
                    revision,
                    cursor,
                    self.server.page_size,
                )?)
            }
            ("server/discover", true) => Body::Json(self.discovery()),
            ("subscriptions/listen", true) => {
                return self.listen(peer, id, request).map(Step::Done);
            }
            ("initialize", false) => Body::Json(self.initialize(peer, request)),
            ("ping", false) => Body::Json(json!({})),
            (method, _) => {
                let message = format!(
                    "this server offers tools only, and has no method {:?}",
                    excerpt(method, 60)
                );
                return Err(Fault::new(FaultKind::UnknownMethod(revision), message));
            }
        };
        Ok(Step::Done(Outcome::Now(Some(Reply::Result(
            id.clone(),
            body,
        )))))
    }

    fn initialize(&self, peer: &Peer, request: &Request<'_>) -> Value {
        let asked = request
            .param("protocolVersion")
            .and_then(Json::as_str)
            .and_then(Revision::from_name);
        let revision = asked
            .filter(|asked| !asked.is_modern())
            .unwrap_or(Revision::NEWEST_LEGACY);
        peer.shake_hands(Handshake::new(revision, request.param("capabilities")));
        self.introduce(json!({ "protocolVersion": revision.name(), "serverInfo": self.identity() }))
    }

    fn discovery(&self) -> Value {
        self.introduce(json!({
            "resultType": "complete",
            "supportedVersions": Revision::NEWEST_FIRST.map(Revision::name),
            "ttlMs": 0,
            "cacheScope": "private",
            "_meta": { "io.modelcontextprotocol/serverInfo": self.identity() },
        }))
    }

    fn identity(&self) -> Value {
        json!({ "name": self.server.name, "version": self.server.version })
    }

    fn introduce(&self, mut result: Value) -> Value {
        result["capabilities"] = json!({ "tools": { "listChanged": true } });
        if let Some(instructions) = &self.server.instructions {
            result["instructions"] = json!(instructions);
        }
        result
    }

    fn deliver(&self, topic: Topic, peer: &Peer, id: Option<Id>, answer: Answer) -> Outcome {
        match id.and_then(|id| self.relay.deliver(topic, peer, &id, answer)) {
            Some(relaying) => Outcome::later(async {
                relaying.await;
                None
            }),
            None => Outcome::Now(None),
        }
    }

    fn batch(self: &Arc<Self>, peer: &Arc<Peer>, messages: Json<'_>, check: Check<'_>) -> Outcome {
        let is_flat = messages
            .items()
            .all(|message| !matches!(message.node(), Node::Array(_)));
        if !peer
            .handshake()
            .is_some_and(|handshake| handshake.revision.has_batches())
        {
            return Outcome::fault(
                None,
                Fault::invalid_request("batches ended with protocol version 2025-03-26"),
            );
        }
        if !is_flat || !(1..=MAX_BATCH).contains(&messages.items().len()) {
            return Outcome::fault(
                None,
                Fault::invalid_request(format!("a batch holds 1 to {MAX_BATCH} messages")),
            );
        }
        let outcomes = messages.items().map(|message| {
            let (pool, sender) = (self.batched_bytes.clone(), peer.clone());
            let hold = move |reply: Reply| match pool
                .try_take(sender.caller.user_id(), reply.result_bytes())
            {
                None => (reply.dropped(), None),
                share => (reply, share),
            };
            match self.receive(peer, message.to_string().into(), check) {
                Outcome::Now(reply) => Either::Left(ready(reply.map(hold))),
                Outcome::Later(work) => Either::Right(work.map(|reply| reply.map(hold))),
            }
        });
        let replies = join_all(outcomes);
        Outcome::later(async {
            let held = replies.await.into_iter().flatten();
            let replies: Vec<_> = held.map(|(reply, _share)| reply).collect();
            (!replies.is_empty()).then_some(Reply::Batch(replies))
        })
    }

    /// Completes when nothing more will be heard from the peer.
    pub(super) async fn parting(&self, peer: &Peer) {
        tokio::select! {
            _ = peer.gone.wait() => {}
            _ = self.closing.wait() => {}
        }
    }

    /// Ends subscriptions and open questions, lets calls finish, and cancels those that do not.
    pub(crate) async fn drain(&self) {
        let _ = self.closing.set(());
        self.tasks.close();
        if timeout(self.server.drain_time, self.tasks.wait())
            .await
            .is_err()
        {
            let _ = self.abandoned.set(());
            if timeout(CANCELLATION_TIME, self.tasks.wait()).await.is_err() {
                tracing::warn!(
                    requests = self.tasks.len(),
                    "shutting down with requests unanswered"
                );
            }
        }
    }
}

/// Answers a message that is past a limit; as a result if it is a call, so that the model sees it.
fn refuse(message: &Outline, error: ToolError) -> Reply {
    match message.request() {
        // Its revision is unknown, and legacy clients take the modern form too.
        Some((id, true)) => Reply::Result(id, Body::Call(Revision::July2026, Err(error))),
        request => Reply::Fault(
            request.map(|(id, _)| id),
            Fault::invalid_request(error.to_string()),
        ),
    }
}
