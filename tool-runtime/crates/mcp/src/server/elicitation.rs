//! Puts a call's questions to the client's user.
//!
//! A modern client is told `input_required`, and
//! repeats the call with its answer and our `requestState`: a random token into the store,
//! which cannot be forged, is good on any replica, and is good once.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tool_runtime_core::frontend::{Answer, Dialogue, Question, Transcript};
use tool_runtime_core::json::Json;
use tool_runtime_core::{Caller, Store, ToolError};

use super::fault::{Fault, FaultKind};
use super::reply::Body;
use super::request::Request;
use super::tokens::{Tokens, unguessable};

/// How long a person has to answer.
pub(super) const ANSWER_TIME: Duration = Duration::from_secs(600);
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

/// Consent is a form with no fields: accepting it is the yes.
pub(super) fn elicitation(question: &Question) -> Value {
    let mut params = json!({
        "message": question.to_string(),
        "requestedSchema": { "type": "object", "properties": {} },
    });
    if let Question::Consent(request) = question {
        let mut parts = json!({ "tool": request.tool(), "arguments": request.arguments() });
        if let Some(preview) = request.preview() {
            parts["preview"] = json!(preview);
        }
        params["_meta"] = json!({ "tool-runtime/consent": parts });
    }
    json!({ "method": "elicitation/create", "params": params })
}

pub(super) fn cannot_ask(question: &Question) -> String {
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
