//! `tools/call`.

use std::sync::{Arc, Mutex};

use futures_util::FutureExt;
use serde_json::json;

use super::dispatch::{Dispatcher, Outcome};
use super::elicitation::{LegacyUser, Repeat};
use super::fault::Fault;
use super::peer::{Handshake, Peer};
use super::relay::{self, Topic};
use super::reply::{Body, Reply};
use super::request::{Id, Request};
use super::revision::Revision;
use crate::arguments::Input;
use crate::context::{Cancellation, Dialogue, HasLeft, Progress};
use crate::json::{Document, Json, Node, Span};
use crate::platform::BoxFuture;
use crate::registry::Call;
use crate::store::locked;

/// What a request asks for, no longer borrowed from its message.
pub(super) struct ToolCall {
    /// Complete but for its arguments, which are still inside the message.
    call: Call<'static>,
    arguments: Node,
    revision: Revision,
    exchange: Option<Box<Exchange>>,
}

/// How a call talks with its client before the result.
struct Exchange {
    can_ask: bool,
    repeat: Option<Repeat>,
    reporter: Option<Arc<Reporter>>,
}

impl ToolCall {
    pub(super) fn read(
        dispatcher: &Arc<Dispatcher>,
        peer: &Arc<Peer>,
        id: &Id,
        request: &Request<'_>,
        terms: Handshake,
    ) -> Result<Self, Fault> {
        let name = request
            .name
            .ok_or_else(|| Fault::invalid_params("`tools/call` needs the tool's `name`"))?;
        let is_plain = dispatcher
            .registry()
            .is_plain(name)
            .map_err(|unknown| Fault::invalid_params(unknown.to_string()))?;
        let mut call = Call::new(name.to_owned(), "").caller(match request.meta.session {
            Some(session) => peer.caller.clone().session(session),
            None => peer.caller.clone(),
        });
        call.idempotency_key = request.meta.idempotency_key.map(Into::into);
        let mut exchange = None;
        if !is_plain {
            if !terms.revision.is_modern() {
                call.caller = call.caller.respondent(LegacyUser {
                    dispatcher: dispatcher.clone(),
                    peer: peer.clone(),
                    can_ask: terms.can_ask,
                });
            }
            // A result that is kept under a key still reaches the retry.
            if call.idempotency_key.is_none() {
                let peer = peer.clone();
                let has_left = HasLeft(Box::new(move || peer.has_left()));
                call.caller = call.caller.with(has_left);
            }
            let token = request.meta.progress_token.and_then(Id::read);
            let reporter = token.map(|token| Reporter::new(peer.clone(), token));
            if let Some(reporter) = reporter.clone() {
                call = call.progress(move |progress| reporter.report(progress));
            }
            call = call.id(id.unquoted());
            exchange = Some(Box::new(Exchange {
                can_ask: terms.can_ask,
                repeat: Repeat::read(request),
                reporter,
            }));
        }
        let arguments = request
            .arguments
            .map_or(Node::Object(Span::EMPTY), Json::node);
        Ok(Self {
            call,
            arguments,
            revision: terms.revision,
            exchange,
        })
    }

    /// Runs the call here and now until it first waits. Most never do, and so cost no task; and
    /// calls take their places in a session's queue in the order of their requests.
    pub(super) fn start(
        self,
        dispatcher: &Arc<Dispatcher>,
        peer: &Arc<Peer>,
        id: Id,
        mut message: Document<'static>,
    ) -> Outcome {
        let Self {
            mut call,
            arguments,
            revision,
            exchange,
        } = self;
        let cancellation = Cancellation::new();
        message.set_root(arguments);
        call.arguments = Input::from(message);
        call.cancellation = Some(cancellation.clone());
        let owner = dispatcher.clone();
        let mut running: BoxFuture<'static, _> = match exchange {
            None => {
                Box::pin(async move { Ok(Body::Call(revision, owner.registry().run(call).await)) })
            }
            Some(exchange) => Box::pin(async move { exchange.run(&owner, call, revision).await }),
        };
        if let Some(body) = running.as_mut().now_or_never() {
            return Outcome::Now(Some(Reply::to(id, body)));
        }

        let cancelled =
            relay::cancellation(dispatcher.relay.expect(Topic::Cancellation, peer, &id));
        let (dispatcher, peer) = (dispatcher.clone(), peer.clone());
        Outcome::later(async move {
            let wants_reply = tokio::select! {
                biased;
                body = &mut running => return Some(Reply::to(id, body)),
                () = cancelled => false,
                _ = peer.gone.wait(), if revision.is_modern() => false,
                _ = dispatcher.abandoned.wait() => true,
            };
            // Asked to stop rather than dropped, so that it can record what it has already done.
            cancellation.cancel();
            let body = running.await;
            wants_reply.then(|| Reply::to(id, body))
        })
    }
}

impl Exchange {
    async fn run(
        self,
        dispatcher: &Dispatcher,
        mut call: Call<'_>,
        revision: Revision,
    ) -> Result<Body, Fault> {
        let (tool, caller) = (call.name.clone(), call.caller.clone());
        let suspended = &dispatcher.suspended;
        let dialogue = match self.repeat {
            _ if !revision.is_modern() => None,
            Some(repeat) => Some(Box::pin(suspended.resume(&tool, &caller, repeat)).await?),
            None => Some(Dialogue::new()),
        };
        if let Some(dialogue) = dialogue.clone() {
            call.caller = call.caller.dialogue(dialogue);
        }
        let outcome = dispatcher.registry().run(call).await;
        if let Some(reporter) = self.reporter {
            reporter.finish();
        }
        let open = dialogue.filter(|_| outcome.is_err());
        match open.and_then(|dialogue| dialogue.open_question()) {
            Some(open) => Box::pin(suspended.suspend(&tool, &caller, open, self.can_ask)).await,
            None => Ok(Body::Call(revision, outcome)),
        }
    }
}

/// Sends progress as the protocol wants it: always increasing, and never after the result.
struct Reporter {
    peer: Arc<Peer>,
    token: Id,
    last: Mutex<f64>,
}

impl Reporter {
    fn new(peer: Arc<Peer>, token: Id) -> Arc<Self> {
        Arc::new(Self {
            peer,
            token,
            last: Mutex::new(f64::NEG_INFINITY),
        })
    }

    fn report(&self, progress: Progress) {
        let mut last = locked(&self.last);
        if !progress.done.is_finite() || progress.done <= *last || self.peer.outbox.is_backed_up() {
            return;
        }
        *last = progress.done;
        let mut params = json!({ "progressToken": self.token, "progress": progress.done });
        if let Some(total) = progress.total.filter(|total| total.is_finite()) {
            params["total"] = json!(total);
        }
        if let Some(message) = progress.message {
            params["message"] = json!(message);
        }
        self.peer.outbox.send(
            &json!({ "jsonrpc": "2.0", "method": "notifications/progress", "params": params }),
        );
    }

    fn finish(&self) {
        *locked(&self.last) = f64::INFINITY;
    }
}
