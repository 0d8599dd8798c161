//! Puts a call's questions to the client's user.
//!
//! A legacy client is sent a request while the call waits. A modern one is told `input_required`,
//! and repeats the call with its answer and our `requestState`: a random token into the store,
//! which cannot be forged, is good on any replica, and is good once.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::dispatch::Dispatcher;
use super::fault::{Fault, FaultKind};
use super::peer::Peer;
use super::relay::Topic;
use super::reply::Body;
use super::request::{Id, Request};
use super::tokens::Tokens;
use super::unguessable;
use crate::context::{Answer, Caller, Dialogue, Question, Respondent, Transcript};
use crate::error::ToolError;
use crate::json::Json;
use crate::store::Store;

/// How long a person has to answer.
const ANSWER_TIME: Duration = Duration::from_secs(600);
const BAD_STATE: &str = "`requestState` is altered, expired, already used or for another call; \
    call again without it";

/// An elicitation's result, if it is one.
pub(super) fn read_answer(result: Json<'_>) -> Option<Answer> {
    Some(match result.get("action")?.as_str()? {
        "accept" => Answer::Accept(None),
        _ => Answer::Decline,
    })
}

/// What a modern client's repeated call brings with it.
pub(super) struct Repeat {
    state: String,
    answers: Vec<(String, Answer)>,
}

impl Repeat {
    pub(super) fn read(request: &Request<'_>) -> Option<Self> {
        let state = request.request_state?.into();
        let responses = request.param("inputResponses");
        let answers = (responses.into_iter().flat_map(Json::members))
            .filter_map(|(question, result)| Some((question.into(), read_answer(result)?)))
            .collect();
        Some(Self { state, answers })
    }
}

/// The tool, app, user and session of a call.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct CallIdentity([String; 4]);

impl CallIdentity {
    fn new(tool: &str, caller: &Caller) -> Self {
        Self([tool, caller.app_id(), caller.user_id(), caller.session_id()].map(Into::into))
    }
}

/// What a `requestState` stands for.
#[derive(Serialize, Deserialize)]
struct SuspendedCall {
    call: CallIdentity,
    #[serde(default)]
    transcript: Transcript,
    asked: String,
}

/// The calls of modern clients that have stopped at a question.
pub(super) struct SuspendedCalls(Tokens);

impl SuspendedCalls {
    pub(super) fn new(store: Store) -> Self {
        Self(Tokens::new(store, "mcp consent ", ANSWER_TIME))
    }

    /// The reply that asks `question`.
    pub(super) async fn suspend(
        &self,
        tool: &str,
        caller: &Caller,
        (question, transcript): (Question, Transcript),
        can_ask: bool,
    ) -> Result<Body, Fault> {
        if !can_ask {
            let (tool, advice) = (question.tool(), cannot_ask(&question));
            let message = format!("{tool} needs consent, and {advice}");
            let needed = json!({ "requiredCapabilities": { "elicitation": { "form": {} } } });
            return Err(Fault::new(FaultKind::MissingCapability, message).with_data(needed));
        }
        // Some clients start the call afresh and match their user's answer by this name, which
        // fails if the terms have changed meanwhile.
        let (state, asked) = (unguessable(), question.id());
        let reply = json!({
            "resultType": "input_required",
            "inputRequests": { &asked: elicitation(&question) },
            "requestState": state,
        });
        let suspended = SuspendedCall {
            call: CallIdentity::new(tool, caller),
            transcript,
            asked,
        };
        let issued = self.0.issue(&state, caller, &suspended).await;
        issued.map(|()| Body::Json(reply)).map_err(store_fault)
    }

    /// Spends the `requestState` of a repeated call, and takes up its answer.
    pub(super) async fn resume(
        &self,
        tool: &str,
        caller: &Caller,
        repeat: Repeat,
    ) -> Result<Dialogue, Fault> {
        let found = self.0.redeem::<SuspendedCall>(&repeat.state).await;
        let mut suspended = (found.map_err(store_fault)?)
            .filter(|suspended| suspended.call == CallIdentity::new(tool, caller))
            .ok_or_else(|| Fault::invalid_params(BAD_STATE))?;
        let mut answers = repeat.answers.into_iter();
        if let Some((question, answer)) = answers.find(|(id, _)| *id == suspended.asked) {
            suspended.transcript.record(question, answer);
        }
        Ok(Dialogue::resume(suspended.transcript))
    }
}

/// The user of a legacy client.
pub(super) struct LegacyUser {
    pub(super) dispatcher: Arc<Dispatcher>,
    pub(super) peer: Arc<Peer>,
    pub(super) can_ask: bool,
}

impl Respondent for LegacyUser {
    async fn answer(&self, question: &Question) -> Answer {
        let Self {
            dispatcher, peer, ..
        } = self;
        let id = Id::text(&unguessable());
        let expected = (self.can_ask).then(|| dispatcher.relay.expect(Topic::Answer, peer, &id));
        let Some(expected) = expected.flatten() else {
            return Answer::Unavailable(cannot_ask(question));
        };
        let mut message = elicitation(question);
        (message["jsonrpc"], message["id"]) = (json!("2.0"), json!(id));
        peer.outbox.send(&message);
        drop(message);
        tokio::select! {
            biased;
            answer = expected.arrival() => answer,
            () = dispatcher.parting(peer) => Answer::Unavailable("the connection ended before an answer came".into()),
            () = tokio::time::sleep(ANSWER_TIME) => {
                let params = json!({ "requestId": id, "reason": "no answer came in time" });
                peer.outbox.send(&json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": params }));
                Answer::Unavailable("the user did not answer in time".into())
            }
        }
    }
}

/// Consent is a form with no fields: accepting it is the yes.
fn elicitation(question: &Question) -> Value {
    let mut params = json!({
        "message": question.to_string(),
        "requestedSchema": { "type": "object", "properties": {} },
    });
    let Question::Consent(request) = question;
    {
        let mut parts = json!({ "tool": request.tool(), "arguments": request.arguments() });
        if let Some(preview) = request.preview() {
            parts["preview"] = json!(preview);
        }
        params["_meta"] = json!({ "tool-runtime/consent": parts });
    }
    json!({ "method": "elicitation/create", "params": params })
}

fn cannot_ask(question: &Question) -> String {
    let advice = match question {
        Question::Consent(request) if !request.needs_person() => {
            ", or have the operator approve the tool in advance with `--approve NAME`"
        }
        _ => ": a person must see this, so approval in advance does not count",
    };
    format!(
        "this client cannot ask its user (it has no `elicitation` capability); use one that can{advice}"
    )
}

fn store_fault(error: ToolError) -> Fault {
    let message = format!("consent needs the store: {error}");
    Fault::new(FaultKind::Internal, message)
}
