//! `tools/call`, `resources/read` and `prompts/get`, which differ only in how they begin and end.

use std::sync::Arc;

use futures_util::FutureExt;
use tool_runtime_core::frontend::Dialogue;
use tool_runtime_core::json::{Document, Json, Node, Span};
use tool_runtime_core::platform::boxed;
use tool_runtime_core::{BoxFuture, Call, Caller, Cancellation, Definition};

use super::callee::Callee;
use super::elicitation::Repeat;
use super::fault::Fault;
use super::handshake::Handshake;
use super::id::Id;
use super::legacy_user::LegacyUser;
use super::peer::Peer;
use super::progress::Reporter;
use super::relay::{self, Topic};
use super::reply::{Outcome, Payload, Reply};
use super::routes::Incoming;
use super::state::Dispatcher;

/// What a request asks for, no longer borrowed from its message.
pub(super) struct CallRequest {
    callee: Callee,
    /// For a resource, its URI.
    name: String,
    /// A resource's call, which has its arguments from the URI.
    resolved: Option<Call<'static>>,
    caller: Caller,
    idempotency_key: Option<String>,
    /// They are still inside the message.
    arguments: Node,
    /// A prompt's optional arguments that the user left blank, which clients send as `""`.
    blanks: Vec<String>,
    terms: Handshake,
    /// Absent if the callee has no use for one.
    exchange: Option<Exchange>,
}

/// What a call needs to talk with its client before the result.
struct Exchange {
    id: String,
    repeat: Option<Box<Repeat>>,
    reporter: Option<Arc<Reporter>>,
}

impl CallRequest {
    #[inline(always)]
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
        let (mut caller, registry) = (request.caller(peer), dispatcher.registry());
        let (mut blanks, mut resolved) = (Vec::new(), None);
        let is_plain = if callee == Callee::Tool {
            (registry.is_plain(name, &caller))
                .map_err(|unknown| Fault::invalid_params(unknown.to_string()).because(&unknown))?
        } else {
            let mut call = callee.call(name.to_owned(), "").caller(caller.clone());
            let (found, is_plain) = (registry.resolve(&mut call))
                .map_err(|error| callee.fault(&error, name, terms.revision))?;
            if let Some(given) = request.arguments {
                blanks = left_blank(given, found);
            }
            resolved = (callee == Callee::Resource).then_some(call);
            is_plain
        };
        if !is_plain && !terms.revision.is_modern() {
            caller = caller.respondent(LegacyUser {
                dispatcher: dispatcher.clone(),
                peer: peer.clone(),
                terms,
            });
        }
        let token = || request.meta.progress_token.and_then(Id::read);
        Ok(Self {
            callee,
            blanks,
            resolved,
            name: name.to_owned(),
            caller,
            idempotency_key: request.meta.idempotency_key.map(Into::into),
            arguments: (request.arguments).map_or(Node::Object(Span::EMPTY), Json::node),
            terms,
            exchange: (!is_plain).then(|| Exchange {
                id: id.unquoted(),
                repeat: Repeat::read(request).map(Box::new),
                reporter: token().map(|token| Reporter::new(peer.clone(), token)),
            }),
        })
    }

    /// Runs the call here and now until it first waits. Most never do, and so cost no task; and
    /// calls take their places in a session's queue in the order of their requests.
    #[inline(always)]
    pub(super) fn start(
        self,
        dispatcher: &Arc<Dispatcher>,
        peer: &Arc<Peer>,
        id: Id,
        mut message: Document<'static>,
    ) -> Outcome {
        let (revision, cancellation) = (self.terms.revision, Cancellation::new());
        message.set_root(self.arguments);
        if self.resolved.is_some() {
            // A read has no more use for its message, which no limit would count while it waits.
            message = Document::of(Node::Null);
        } else if !self.blanks.is_empty() {
            message.retain_members(|key| self.blanks.iter().all(|blank| blank != key));
        }
        let mut running = self.run(message, dispatcher.clone(), cancellation.clone());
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

    #[inline(always)]
    fn run(
        self,
        arguments: Document<'static>,
        dispatcher: Arc<Dispatcher>,
        cancellation: Cancellation,
    ) -> BoxFuture<'static, Result<Payload, Fault>> {
        let Self {
            callee,
            name,
            resolved,
            caller,
            idempotency_key,
            terms,
            mut exchange,
            ..
        } = self;
        boxed(move || async move {
            let suspended = &dispatcher.suspended;
            // A modern client is asked between runs of the call, and repeats it with the answer.
            let mut asking = None;
            if let Some(exchange) = exchange.as_mut().filter(|_| terms.revision.is_modern()) {
                let dialogue = match exchange.repeat.take() {
                    Some(repeat) => {
                        Box::pin(suspended.resume(&callee.asker(&name), &caller, *repeat)).await?
                    }
                    None => Dialogue::new(),
                };
                let dialogue = dialogue.shows_forms(terms.can_ask);
                asking = Some((dialogue.shows_pages(terms.can_open), caller.clone()));
            }
            let mut reporter = None;
            let running = {
                let mut call = match resolved {
                    Some(read) => read,
                    None => callee.call(&name, arguments),
                };
                if let Some(key) = idempotency_key {
                    call = call.idempotency_key(key);
                }
                if let Some(exchange) = exchange {
                    (call, reporter) = (call.id(exchange.id), exchange.reporter);
                }
                if let Some(reporter) = reporter.clone() {
                    call = call.progress(move |progress| reporter.report(progress));
                }
                let caller = match &asking {
                    Some((dialogue, _)) => caller.dialogue(dialogue.clone()),
                    None => caller,
                };
                let call = call.caller(caller).cancellation(cancellation);
                dispatcher.registry().run(call)
            };
            let outcome = running.await;
            if let Some(reporter) = reporter {
                reporter.finish();
            }
            if let Some((dialogue, caller)) = asking.filter(|_| outcome.is_err())
                && let Some(open) = dialogue.open_question()
            {
                let asker = callee.asker(&name);
                return Box::pin(suspended.suspend(&asker, &caller, open, terms.can_ask)).await;
            }
            callee.body(outcome, &name, terms.revision)
        })
    }
}

fn left_blank(given: Json<'_>, prompt: &Definition) -> Vec<String> {
    let blanks = (given.members()).filter(|(_, value)| value.as_str().is_some_and(str::is_empty));
    let is_optional = |key: &&str| {
        let mut declared = prompt.arguments();
        declared.any(|(name, _, is_required)| name == *key && !is_required)
    };
    let keys = blanks.map(|(key, _)| key).filter(is_optional);
    keys.map(str::to_owned).collect()
}
