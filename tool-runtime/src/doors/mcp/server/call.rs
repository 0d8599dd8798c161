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
use super::revision::Revision;
use crate::arguments::Input;
use crate::context::{Cancellation, HasLeft, Progress};
use crate::json::{Document, Json, Node, Span};
use crate::platform::BoxFuture;
use crate::registry::{Call, Registry};
use crate::store::locked;

/// What a request asks for, no longer borrowed from its message.
pub(super) struct ToolCall {
    /// Complete but for its arguments, which are still inside the message.
    call: Call<'static>,
    arguments: Node,
    revision: Revision,
    dialogue: Option<Box<Dialogue>>,
}

/// How a call talks with its client before the result.
struct Dialogue {
    asker: Option<Asker>,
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
        let mut dialogue = None;
        if !is_plain {
            let asker = Asker::new(dispatcher, peer, terms, &call.caller);
            if let Some(asker) = asker.clone() {
                call.caller = call.caller.approver(asker);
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
            dialogue = Some(Box::new(Dialogue {
                asker,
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
            dialogue,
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
            dialogue,
        } = self;
        let cancellation = Cancellation::new();
        message.set_root(arguments);
        call.arguments = Input::parsed(message);
        call.cancellation = Some(cancellation.clone());
        let owner = dispatcher.clone();
        let mut running: BoxFuture<'static, _> = match dialogue {
            None => {
                Box::pin(async move { Ok(Body::Call(revision, owner.registry().run(call).await)) })
            }
            Some(dialogue) => {
                Box::pin(async move { dialogue.run(owner.registry(), call, revision).await })
            }
        };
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

impl Dialogue {
    async fn run(
        self,
        registry: &Registry,
        call: Call<'_>,
        revision: Revision,
    ) -> Result<Body, Fault> {
        if let Some((asker, repeat)) = self.asker.as_ref().zip(self.repeat) {
            Box::pin(asker.resume(repeat, &call.name, &call.caller)).await?;
        }
        let outcome = registry.run(call).await;
        if let Some(reporter) = self.reporter {
            reporter.finish();
        }
        match self
            .asker
            .filter(|_| outcome.is_err())
            .and_then(Asker::open_question)
        {
            Some(question) => Box::pin(question).await,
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
