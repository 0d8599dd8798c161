//! From a message to its outcome.

use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::{Either, join_all, ready};
use tool_runtime_core::ToolError;
use tool_runtime_core::frontend::Answer;
use tool_runtime_core::json::{Document, Json, Node};

use super::call::CallRequest;
use super::elicitation;
use super::fault::{Fault, FaultKind};
use super::id::Id;
use super::id_scanner::IdScanner;
use super::peer::Peer;
use super::relay::Topic;
use super::reply::{Outcome, Payload, Reply};
use super::request::{Message, Request};
use super::revision::Revision;
use super::routes::{Incoming, Step};
use super::state::Dispatcher;

const MAX_BATCH: usize = 100;

/// A transport's own check of each request, made before anything runs.
pub(crate) type Check<'a> = &'a mut dyn FnMut(&Request<'_>) -> Result<(), Fault>;

impl Dispatcher {
    /// Handles one message as far as it goes without waiting.
    pub(crate) fn receive(
        self: &Arc<Self>,
        peer: &Arc<Peer>,
        bytes: Vec<u8>,
        check: Check<'_>,
    ) -> Outcome {
        let not_json = |bytes: &[u8], why: String| {
            let id = IdScanner::of(bytes).request().map(|(id, _)| id);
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
        let mut document = Document::unparsed(text.into());
        if let Err(error) = document.parse_source(nesting.saturating_add(2)) {
            let bytes = document.source().as_bytes();
            if !error.is_too_deep() {
                return not_json(bytes, error.to_string());
            }
            let error =
                ToolError::limit_exceeded("the message is nested too deeply", "nesting", nesting);
            return Outcome::Now(Some(refuse(&IdScanner::of(bytes), error)));
        }
        let root = document.root();
        if let Node::Array(_) = root.node() {
            return self.batch(peer, root, check);
        }
        match Message::read(root) {
            Ok(Message::Request(id, Err(fault))) => Outcome::fault(Some(id), fault),
            Ok(Message::Request(id, Ok(request))) => {
                let incoming = match self.accept(peer, &id, &request, check) {
                    Ok(incoming) => incoming,
                    Err(fault) => return Outcome::fault(Some(id), fault),
                };
                let fault = match incoming.route() {
                    Ok(Step::Call(callee)) => match CallRequest::read(incoming, callee) {
                        Ok(call) => return call.start(self, peer, id, document),
                        Err(fault) => fault,
                    },
                    Ok(Step::Done(outcome)) => return outcome,
                    Err(fault) => fault,
                };
                Outcome::fault(Some(id), fault)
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
    #[cfg(feature = "stdio")]
    pub(crate) fn too_long(&self, message: &IdScanner) -> Reply {
        let limit = self.registry().limits().argument_bytes;
        refuse(
            message,
            ToolError::limit_exceeded("the message is too long", "argument_bytes", limit),
        )
    }

    #[inline]
    fn accept<'a>(
        self: &'a Arc<Self>,
        peer: &'a Arc<Peer>,
        id: &'a Id,
        request: &'a Request<'a>,
        check: Check<'_>,
    ) -> Result<Incoming<'a>, Fault> {
        check(request)?;
        Ok(Incoming {
            dispatcher: self,
            peer,
            id,
            request,
            terms: request.terms(|| peer.handshake())?,
        })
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
}

/// Answers a message that is past a limit; as a result if it is a call, so that the model sees it.
fn refuse(message: &IdScanner, error: ToolError) -> Reply {
    match message.request() {
        // Its revision is unknown, and legacy clients take the modern form too.
        Some((id, true)) => Reply::Result(id, Payload::Call(Revision::July2026, Err(error))),
        request => Reply::Fault(
            request.map(|(id, _)| id),
            Fault::invalid_request(error.to_string()),
        ),
    }
}
