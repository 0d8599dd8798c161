//! `tools/call`, `resources/read` and `prompts/get`, which differ only in how they begin and end.

use std::borrow::Cow;
use std::sync::Arc;

use futures_util::FutureExt;
use parking_lot::Mutex;
use serde_json::json;
use tool_runtime_core::frontend::Dialogue;
use tool_runtime_core::json::{Document, Json, Node, Span};
use tool_runtime_core::{
    BoxFuture, Call, Caller, Cancellation, Input, Output, Progress, ToolError,
};

use super::elicitation::Repeat;
use super::fault::Fault;
use super::handshake::Handshake;
use super::id::Id;
use super::legacy_user::LegacyUser;
use super::peer::Peer;
use super::relay::{self, Topic};
use super::reply::{Body, Outcome, Reply};
use super::revision::Revision;
use super::routes::Incoming;
use super::state::Dispatcher;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Callee {
    Tool,
    Resource,
    Prompt,
}

/// What a request asks for, no longer borrowed from its message.
pub(super) struct CallRequest {
    callee: Callee,
    /// For a resource, its URI.
    name: String,
    /// A resource's call, which has its arguments from the URI.
    resolved: Option<Box<Call<'static>>>,
    caller: Caller,
    idempotency_key: Option<String>,
    /// They are still inside the message.
    arguments: Node,
    /// A prompt's optional arguments that the user left blank, which clients send as `""`.
    blanks: Vec<String>,
    revision: Revision,
    exchange: Option<Box<Exchange>>,
}

/// How a call talks with its client before the result.
struct Exchange {
    callee: Callee,
    name: String,
    caller: Caller,
    id: String,
    terms: Handshake,
    repeat: Option<Repeat>,
    reporter: Option<Arc<Reporter>>,
}

impl CallRequest {
    #[inline]
    pub(super) fn read(incoming: Incoming<'_>, callee: Callee) -> Result<Self, Fault> {
        let Incoming {
            dispatcher,
            peer,
            id,
            request,
            terms,
        } = incoming;
        let name = match callee {
            Callee::Resource => request.uri()?,
            _ => request.name.ok_or_else(|| {
                Fault::invalid_params(format!("`{}` needs a `name`", request.method))
            })?,
        };
        let (caller, registry) = (request.caller(peer), dispatcher.registry());
        let (mut blanks, mut resolved) = (Vec::new(), None);
        let is_plain = if callee == Callee::Tool {
            (registry.is_plain(name, &caller))
                .map_err(|unknown| Fault::invalid_params(unknown.to_string()).because(&unknown))?
        } else {
            let mut call = callee.call(name.to_owned(), "").caller(caller.clone());
            let (found, is_plain) = (registry.resolve(&mut call))
                .map_err(|error| callee.fault(&error, name, terms.revision))?;
            if let Some(given) = request.arguments {
                let declared = found.definition().arguments();
                let is_blank = |name| given.get(name).and_then(Json::as_str) == Some("");
                let left_blank =
                    declared.filter(|(name, _, is_required)| !is_required && is_blank(*name));
                blanks.extend(left_blank.map(|(name, ..)| name.to_owned()));
            }
            resolved = (callee == Callee::Resource).then(|| Box::new(call));
            is_plain
        };
        let exchange = (!is_plain).then(|| {
            let mut caller = caller.clone();
            if !terms.revision.is_modern() {
                caller = caller.respondent(LegacyUser {
                    dispatcher: dispatcher.clone(),
                    peer: peer.clone(),
                    terms,
                });
            }
            let token = request.meta.progress_token.and_then(Id::read);
            Box::new(Exchange {
                callee,
                name: name.to_owned(),
                caller,
                id: id.unquoted(),
                terms,
                repeat: Repeat::read(request),
                reporter: token.map(|token| Reporter::new(peer.clone(), token)),
            })
        });
        Ok(Self {
            callee,
            blanks,
            resolved,
            name: name.to_owned(),
            caller,
            idempotency_key: request.meta.idempotency_key.map(Into::into),
            arguments: (request.arguments).map_or(Node::Object(Span::EMPTY), Json::node),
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
        let (revision, cancellation) = (self.revision, Cancellation::new());
        message.set_root(self.arguments);
        if !self.blanks.is_empty() {
            remove_members(&mut message, &self.blanks);
        }
        let callee = self.callee;
        // A failed read repeats its URI.
        let (call, uri) = match self.resolved {
            Some(read) => (*read, self.name),
            None => (callee.call(self.name, message), String::new()),
        };
        let mut call = call.caller(self.caller).cancellation(cancellation.clone());
        if let Some(key) = self.idempotency_key {
            call = call.idempotency_key(key);
        }
        let owner = dispatcher.clone();
        let mut running: BoxFuture<'static, _> = match self.exchange {
            None => {
                Box::pin(
                    async move { callee.body(owner.registry().run(call).await, &uri, revision) },
                )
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

impl Callee {
    #[inline]
    fn call<'a>(self, name: impl Into<Cow<'a, str>>, arguments: impl Into<Input<'a>>) -> Call<'a> {
        match self {
            Self::Tool => Call::new(name, arguments),
            Self::Resource => Call::resource(name),
            Self::Prompt => Call::prompt(name, arguments),
        }
    }

    #[inline]
    fn body(
        self,
        outcome: Result<Output, ToolError>,
        uri: &str,
        revision: Revision,
    ) -> Result<Body, Fault> {
        match (self, outcome) {
            (Self::Tool, outcome) => Ok(Body::Call(revision, outcome)),
            (Self::Resource, Ok(output)) => Ok(Body::Contents(revision, output)),
            (Self::Prompt, Ok(output)) => Ok(Body::Messages(revision, output)),
            (_, Err(error)) => Err(self.fault(&error, uri, revision)),
        }
    }

    fn fault(self, error: &ToolError, uri: &str, revision: Revision) -> Fault {
        match self {
            Self::Resource => Fault::of_read(error, uri, revision),
            _ => Fault::of_call(error),
        }
    }
}

fn remove_members(object: &mut Document<'_>, keys: &[String]) {
    let members = object.root().members();
    let kept = members.filter(|(key, _)| keys.iter().all(|removed| removed != key));
    let kept: Vec<_> = kept
        .map(|(key, value)| (key.to_owned(), value.node()))
        .collect();
    let nodes = kept
        .into_iter()
        .flat_map(|(key, value)| [Node::Text(object.add_text(&key)), value]);
    let nodes: Vec<_> = nodes.collect();
    let members = object.add_children(nodes);
    object.set_root(Node::Object(members));
}

impl Exchange {
    async fn run(
        self,
        dispatcher: &Dispatcher,
        mut call: Call<'_>,
        revision: Revision,
    ) -> Result<Body, Fault> {
        let (callee, name, caller) = (self.callee, self.name, self.caller);
        // A prompt may have a tool's name, and must not take its answers.
        let tool = match callee {
            Callee::Prompt => format!("prompt {name}").into(),
            _ => Cow::from(&name),
        };
        let suspended = &dispatcher.suspended;
        let dialogue = match self.repeat {
            _ if !revision.is_modern() => None,
            Some(repeat) => Some(Box::pin(suspended.resume(&tool, &caller, repeat)).await?),
            None => Some(Dialogue::new()),
        };
        let Handshake {
            can_ask, can_open, ..
        } = self.terms;
        let dialogue = dialogue.map(|dialogue| dialogue.shows_forms(can_ask).shows_pages(can_open));
        let asked = dialogue
            .iter()
            .cloned()
            .fold(caller.clone(), Caller::dialogue);
        call = call.id(self.id).caller(asked);
        if let Some(reporter) = self.reporter.clone() {
            call = call.progress(move |progress| reporter.report(progress));
        }
        let outcome = dispatcher.registry().run(call).await;
        if let Some(reporter) = self.reporter {
            reporter.finish();
        }
        let open = dialogue.filter(|_| outcome.is_err());
        match open.and_then(|dialogue| dialogue.open_question()) {
            Some(open) => Box::pin(suspended.suspend(&tool, &caller, open, can_ask)).await,
            None => callee.body(outcome, &name, revision),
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
        let mut last = self.last.lock();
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
        *self.last.lock() = f64::INFINITY;
    }
}
