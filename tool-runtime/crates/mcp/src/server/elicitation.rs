//! Puts a call's questions to the client's user.
//!
//! A modern client is told `input_required`, and
//! repeats the call with its answer and our `requestState`: a random token into the store,
//! which cannot be forged, is good on any replica, and is good once.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tool_runtime_core::frontend::{Answer, Dialogue, Question, Transcript};
use tool_runtime_core::json::{Json, Node};
use tool_runtime_core::{Caller, Store, ToolError};

use super::fault::{Fault, FaultKind};
use super::reply::Payload;
use super::request::Request;
use super::tokens::{Tokens, unguessable};

/// How long a person has to answer.
pub(super) const ANSWER_TIME: Duration = Duration::from_secs(600);
/// An answer may wait in the store, so it is held to what a person would type.
const MAX_ANSWER_BYTES: usize = 64 << 10;
const BAD_STATE: &str = "`requestState` is altered, expired, already used or for another call; \
    call again without it";

/// An elicitation's result, if it is one.
pub(super) fn read_answer(result: Json<'_>) -> Option<Answer> {
    if result.get("action")?.as_str()? != "accept" {
        return Some(Answer::Decline);
    }
    let content = result.get("content").filter(|it| it.node() != Node::Null);
    let content = content.map_or("{}".into(), |content| content.to_string());
    Some(match content.len() {
        ..=MAX_ANSWER_BYTES => Answer::Accept(Some(content)),
        _ => Answer::Unavailable(format!(
            "the answer was longer than {MAX_ANSWER_BYTES} bytes"
        )),
    })
}

/// What a modern client's repeated call brings with it.
pub(super) struct Repeat {
    /// Without it, only forms can be answered.
    state: Option<String>,
    answers: Vec<(String, Answer)>,
}

impl Repeat {
    pub(super) fn read(request: &Request<'_>) -> Option<Self> {
        let state = request.request_state.map(Into::into);
        let responses = request.param("inputResponses");
        if state.is_none() && responses.is_none() {
            return None;
        }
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
    /// The question's id.
    asked: String,
    /// The name of the form, if it is one. The client answers under that, and not under the id.
    #[serde(default)]
    form: Option<String>,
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
    ) -> Result<Payload, Fault> {
        if !can_ask && matches!(question, Question::Consent(_)) {
            let (tool, advice) = (question.tool(), cannot_ask(&question));
            let message = format!("{tool} needs consent, and {advice}");
            let needed = json!({ "requiredCapabilities": { "elicitation": { "form": {} } } });
            return Err(Fault::new(FaultKind::MissingCapability, message).with_data(needed));
        }
        // Some clients start the call afresh and match their user's answer by this name, which
        // fails if the terms have changed meanwhile.
        let (state, asked) = (unguessable(), question.id());
        let form = match &question {
            Question::Form(form) => Some(form.name().to_owned()),
            _ => None,
        };
        let reply = json!({
            "resultType": "input_required",
            "inputRequests": { form.as_ref().unwrap_or(&asked): elicitation(&question) },
            "requestState": state,
        });
        let suspended = SuspendedCall {
            call: CallIdentity::new(tool, caller),
            transcript,
            asked,
            form,
        };
        let issued = self.0.issue(&state, caller, &suspended).await;
        issued.map(|()| Payload::Json(reply)).map_err(store_fault)
    }

    /// Spends the `requestState` of a repeated call, and takes up its answer.
    pub(super) async fn resume(
        &self,
        tool: &str,
        caller: &Caller,
        repeat: Repeat,
    ) -> Result<Dialogue, Fault> {
        let Some(state) = repeat.state else {
            let mut transcript = Transcript::default();
            for (form, answer) in repeat.answers {
                transcript.prefill(form, answer);
            }
            return Ok(Dialogue::resume(transcript));
        };
        let found = self.0.redeem::<SuspendedCall>(&state).await;
        let mut suspended = (found.map_err(store_fault)?)
            .filter(|suspended| suspended.call == CallIdentity::new(tool, caller))
            .ok_or_else(|| Fault::invalid_params(BAD_STATE))?;
        let mut answers = repeat.answers.into_iter();
        let key = suspended.form.as_ref().unwrap_or(&suspended.asked);
        if let Some((_, answer)) = answers.find(|(given, _)| given == key) {
            suspended.transcript.record(suspended.asked, answer);
        }
        Ok(Dialogue::resume(suspended.transcript))
    }
}

/// Consent is a form with no fields: accepting it is the yes.
pub(super) fn elicitation(question: &Question) -> Value {
    let message = question.to_string();
    let mut params = match question {
        Question::Form(form) => json!({ "message": message, "requestedSchema": form.schema() }),
        Question::Page(page) => json!({ "mode": "url", "message": message, "url": page.url() }),
        _ => {
            json!({ "message": message, "requestedSchema": { "type": "object", "properties": {} } })
        }
    };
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
        Question::Page(_) => return "this client cannot send its user to a web page".into(),
        Question::Form(_) => "",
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
    let message = format!("a question needs the store: {error}");
    Fault::new(FaultKind::Internal, message)
}
