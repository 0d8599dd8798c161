//! Asks a legacy client's user, with a request that is sent while the call waits.

use std::sync::Arc;

use serde_json::json;
use tool_runtime_core::frontend::{Answer, Question, Respondent};

use super::elicitation::{ANSWER_TIME, cannot_ask, elicitation};
use super::handshake::Handshake;
use super::id::Id;
use super::peer::Peer;
use super::relay::Topic;
use super::state::Dispatcher;
use super::tokens::unguessable;

pub(super) struct LegacyUser {
    pub(super) dispatcher: Arc<Dispatcher>,
    pub(super) peer: Arc<Peer>,
    pub(super) terms: Handshake,
}

impl Respondent for LegacyUser {
    async fn answer(&self, question: &Question) -> Answer {
        let Self {
            dispatcher, peer, ..
        } = self;
        let id = Id::text(&unguessable());
        let is_page = matches!(question, Question::Page(_));
        let is_able = if is_page {
            self.terms.can_open
        } else {
            self.terms.can_ask
        };
        let expected = is_able.then(|| dispatcher.relay.expect(Topic::Answer, peer, &id));
        let Some(expected) = expected.flatten() else {
            return Answer::Unavailable(cannot_ask(question));
        };
        let mut message = elicitation(question);
        (message["jsonrpc"], message["id"]) = (json!("2.0"), json!(id));
        if is_page {
            message["params"]["elicitationId"] = json!(unguessable());
        }
        peer.outbox.send(&message);
        drop(message);
        tokio::select! {
            biased;
            answer = expected.arrival() => answer,
            () = dispatcher.parting(peer) => Answer::Unavailable("the connection ended before an answer came".into()),
            () = tokio::time::sleep(ANSWER_TIME) => {
                let params = json!({ "requestId": id, "reason": "no answer came in time" });
                peer.outbox.notify("notifications/cancelled", &params);
                Answer::Unavailable("the user did not answer in time".into())
            }
        }
    }
}
