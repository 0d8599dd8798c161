//! `tools/call`.

use std::sync::{Arc, Mutex};

use futures_util::FutureExt;
use serde_json::json;

use super::consent::{Asker, Repeat};
use super::dispatch::{Dispatcher, Outcome};
use super::fault::Fault;
use super::mailbox::{self, Topic};
use super::peer::{Handshake, Peer};
use super::reply::{Body, Reply};
use super::request::{Id, Request};
use crate::arguments::Input;
use crate::context::{Caller, Cancellation, Progress};
use crate::error::ErrorKind;
use crate::json::{Document, Node, Span};
use crate::registry::Call;
use crate::store::locked;

/// What a request asks for, no longer borrowed from its message.
pub(super) struct ToolCall {
    name: String,
    arguments: Node,
    caller: Caller,
    terms: Handshake,
    idempotency_key: Option<String>,
    progress_token: Option<Id>,
    repeat: Option<Repeat>,
}

impl ToolCall {
    pub(super) fn read(
        peer: &Peer,
        request: &Request<'_>,
        terms: Handshake,
    ) -> Result<Self, Fault> {
        let name = request
            .name
            .ok_or_else(|| Fault::invalid_params("`tools/call` needs the tool's `name`"))?;
        let arguments = request.arguments.map(|arguments| arguments.node());
        Ok(Self {
            name: name.into(),
            arguments: arguments.unwrap_or(Node::Object(Span::EMPTY)),
            caller: match request.meta.session {
                Some(session) => peer.caller.clone().session(session),
                None => peer.caller.clone(),
            },
            terms,
            idempotency_key: request.meta.idempotency_key.map(Into::into),
            progress_token: request.meta.progress_token.and_then(Id::read),
            repeat: Repeat::read(request),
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
        message.set_root(self.arguments);
        let ends_with_peer = self.terms.revision.is_modern();
        let cancellation = Cancellation::new();
        let mut running = Box::pin(self.run(
            dispatcher.clone(),
            peer.clone(),
            message,
            cancellation.clone(),
        ));
        if let Some(body) = running.as_mut().now_or_never() {
            return Outcome::Now(Some(Reply::to(id, body)));
        }
        let cancelled =
            mailbox::cancellation(dispatcher.mailbox.expect(Topic::Cancellation, peer, &id));
        let (dispatcher, peer) = (dispatcher.clone(), peer.clone());
        Outcome::later(async move {
            let wants_reply = tokio::select! {
                biased;
                body = &mut running => return Some(Reply::to(id, body)),
                () = cancelled => false,
                _ = peer.gone.wait(), if ends_with_peer => false,
                _ = dispatcher.abandoned.wait() => true,
            };
            // Asked to stop rather than dropped, so that it can record what it has already done.
            cancellation.cancel();
            let body = running.await;
            wants_reply.then(|| Reply::to(id, body))
        })
    }

    async fn run(
        self,
        dispatcher: Arc<Dispatcher>,
        peer: Arc<Peer>,
        arguments: Document<'static>,
        cancellation: Cancellation,
    ) -> Result<Body, Fault> {
        let registry = dispatcher.registry();
        let asker = Asker::new(&dispatcher, &peer, self.terms, &self.caller);
        if let Some((asker, repeat)) = asker.as_ref().zip(self.repeat) {
            Box::pin(asker.resume(repeat, &self.name, &self.caller)).await?;
        }
        let caller = match asker.clone() {
            Some(asker) => self.caller.approver(asker),
            None => self.caller,
        };
        let mut call = Call::new(&self.name, Input::parsed(arguments))
            .caller(caller)
            .cancellation(cancellation);
        if let Some(key) = self.idempotency_key {
            call = call.idempotency_key(key);
        }
        let reporter = self.progress_token.map(|token| Reporter::new(peer, token));
        if let Some(reporter) = reporter.clone() {
            call = call.progress(move |progress| reporter.report(progress));
        }

        let outcome = registry.run(call).await;

        if let Some(reporter) = reporter {
            reporter.finish();
        }
        if let Err(error) = &outcome {
            if error.kind() == ErrorKind::UnknownTool && !registry.has(&self.name) {
                return Err(Fault::invalid_params(error.to_string()));
            }
            if let Some(question) = asker.and_then(|asker| asker.open_question()) {
                return Box::pin(question).await;
            }
        }
        Ok(Body::Call(self.terms.revision, outcome))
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
