//! Which code serves each method.

use std::sync::Arc;

use serde_json::json;
use tool_runtime_core::text::excerpt;

use super::callee::Callee;
use super::fault::{Fault, FaultKind};
use super::handshake::Handshake;
use super::id::Id;
use super::listing::List;
use super::peer::Peer;
use super::reply::{Outcome, Payload, Reply};
use super::request::{self, Request};
use super::state::Dispatcher;

pub(super) enum Step {
    Done(Outcome),
    /// It needs its message, which holds the arguments.
    Call(Callee),
}

/// A request, with who sent it and on what terms.
#[derive(Clone, Copy)]
pub(super) struct Incoming<'a> {
    pub(super) dispatcher: &'a Arc<Dispatcher>,
    pub(super) peer: &'a Arc<Peer>,
    pub(super) id: &'a Id,
    pub(super) request: &'a Request<'a>,
    pub(super) terms: Handshake,
}

impl Incoming<'_> {
    pub(super) fn route(self) -> Result<Step, Fault> {
        let dispatcher = self.dispatcher;
        match self.request.method {
            "tools/call" => Ok(Step::Call(Callee::Tool)),
            "tools/list" => self.list(List::Tools),
            method if method.starts_with("resources/") && dispatcher.offers_resources() => {
                self.route_resources()
            }
            "prompts/get" if dispatcher.offers_prompts() => Ok(Step::Call(Callee::Prompt)),
            "prompts/list" if dispatcher.offers_prompts() => self.list(List::Prompts),
            "completion/complete"
                if dispatcher.offers_prompts() || dispatcher.offers_resources() =>
            {
                self.complete().map(Step::Done)
            }
            _ => self.route_conversation(),
        }
    }

    fn route_resources(self) -> Result<Step, Fault> {
        match (self.request.method, self.terms.revision.is_modern()) {
            ("resources/read", _) => Ok(Step::Call(Callee::Resource)),
            ("resources/list", _) => self.list(List::Resources),
            ("resources/templates/list", _) => self.list(List::Templates),
            ("resources/subscribe", false) => self.subscribe().map(Step::Done),
            ("resources/unsubscribe", false) => self.unsubscribe().map(Step::Done),
            _ => Err(self.unknown_method()),
        }
    }

    fn route_conversation(self) -> Result<Step, Fault> {
        let result = match (self.request.method, self.terms.revision.is_modern()) {
            ("subscriptions/listen", true) => return self.listen().map(Step::Done),
            ("server/discover", true) => self.dispatcher.discovery(),
            ("initialize", false) => self.dispatcher.initialize(self.peer, self.request),
            ("ping", false) => json!({}),
            _ => return Err(self.unknown_method()),
        };
        Ok(Step::Done(self.answer(Payload::Json(result))))
    }

    fn list(self, list: List) -> Result<Step, Fault> {
        let dispatcher = self.dispatcher;
        let page = dispatcher.listings.page(
            list,
            dispatcher.registry(),
            &self.peer.caller,
            self.terms.revision,
            request::text("cursor", self.request.param("cursor"))?,
            dispatcher.server.page_size,
        )?;
        Ok(Step::Done(self.answer(Payload::Page(page))))
    }

    pub(super) fn answer(self, body: Payload) -> Outcome {
        Outcome::Now(Some(Reply::Result(self.id.clone(), body)))
    }

    fn unknown_method(self) -> Fault {
        let method = excerpt(self.request.method, 60);
        Fault::new(
            FaultKind::UnknownMethod(self.terms.revision),
            format!("this server has no method {method:?}"),
        )
    }
}
