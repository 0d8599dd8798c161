//! Consent by elicitation.
//!
//! A legacy client is sent a request while the call waits. A modern one is told `input_required`
//! and repeats the call with its answer and our `requestState`.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::dispatch::Dispatcher;
use super::fault::{Fault, FaultKind};
use super::mailbox::Topic;
use super::peer::{Handshake, Peer};
use super::reply::Body;
use super::request::{Id, Request};
use super::unguessable;
use crate::context::{Approver, Caller, ConsentRequest, Decision};
use crate::json::Json;
use crate::store::locked;

/// How long a person has to answer.
const ANSWER_TIME: Duration = Duration::from_secs(600);
const BAD_STATE: &str = "`requestState` is altered, expired, already used or for another call; \
    call again without it";
const CANNOT_ASK: &str = "this client cannot ask its user (it has no `elicitation` capability); \
    use one that can, or have the operator approve the tool in advance with `--approve NAME`";

/// What a repeated call brings with it.
pub(super) struct Repeat {
    ticket: String,
    answers: Vec<Answer>,
}

impl Repeat {
    pub(super) fn read(request: &Request<'_>) -> Option<Self> {
        let ticket = request.request_state?.into();
        let responses = request
            .param("inputResponses")
            .into_iter()
            .flat_map(Json::members);
        let answers = responses.filter_map(|(question, result)| {
            Some(Answer {
                question: question.into(),
                yes: accepts(result)?,
            })
        });
        Some(Self {
            ticket,
            answers: answers.collect(),
        })
    }
}

/// Whether an elicitation's result is a yes, if it is a result at all.
pub(super) fn accepts(result: Json<'_>) -> Option<bool> {
    Some(result.get("action")?.as_str()? == "accept")
}

/// What a ticket stands for.
#[derive(Serialize, Deserialize)]
struct Ticket {
    call: [String; 4],
    /// A tool may ask more than once, and asks everything again each time that it is repeated.
    answers: Vec<Answer>,
    asked: String,
}

#[derive(Serialize, Deserialize)]
struct Answer {
    question: String,
    yes: bool,
}

/// The approver of one call.
#[derive(Clone)]
pub(super) struct Asker(Arc<Parts>);

struct Parts {
    dispatcher: Arc<Dispatcher>,
    peer: Arc<Peer>,
    terms: Handshake,
    round: Mutex<Round>,
}

/// One run of a modern call.
#[derive(Default)]
struct Round {
    unused: Vec<Answer>,
    used: Vec<Answer>,
    unanswered: Option<Box<ConsentRequest>>,
}

impl Asker {
    /// `None` when the caller has an approver of its own.
    pub(super) fn new(
        dispatcher: &Arc<Dispatcher>,
        peer: &Arc<Peer>,
        terms: Handshake,
        caller: &Caller,
    ) -> Option<Self> {
        caller.shared_approver().is_none().then(|| {
            Self(Arc::new(Parts {
                dispatcher: dispatcher.clone(),
                peer: peer.clone(),
                terms,
                round: Mutex::default(),
            }))
        })
    }

    /// Spends the ticket of a repeated call, and takes up its answers.
    pub(super) async fn resume(
        &self,
        repeat: Repeat,
        tool: &str,
        caller: &Caller,
    ) -> Result<(), Fault> {
        let ticket = self
            .0
            .dispatcher
            .tickets
            .redeem::<Ticket>(&repeat.ticket)
            .await?;
        let ticket = ticket.filter(|ticket| ticket.call == identify(tool, caller));
        let Ticket {
            mut answers, asked, ..
        } = ticket.ok_or_else(|| Fault::invalid_params(BAD_STATE))?;
        answers.extend(
            repeat
                .answers
                .into_iter()
                .find(|answer| answer.question == asked),
        );
        locked(&self.0.round).unused = answers;
        Ok(())
    }

    /// The reply for a call that stopped at a question, if it did.
    pub(super) fn open_question(self) -> Option<impl Future<Output = Result<Body, Fault>>> {
        let Round {
            used, unanswered, ..
        } = std::mem::take(&mut *locked(&self.0.round));
        let request = unanswered?;
        Some(async move {
            if !self.0.terms.can_ask {
                let message = format!("{} needs consent, and {CANNOT_ASK}", request.tool());
                let needed = json!({ "requiredCapabilities": { "elicitation": { "form": {} } } });
                return Err(Fault::new(FaultKind::MissingCapability, message).with_data(needed));
            }
            let ticket = Ticket {
                call: identify(request.tool(), request.caller()),
                answers: used,
                asked: name_of(&request),
            };
            let state = self
                .0
                .dispatcher
                .tickets
                .issue(&ticket, ANSWER_TIME)
                .await?;
            Ok(Body::Json(json!({
                "resultType": "input_required",
                "inputRequests": { ticket.asked: elicitation(&request) },
                "requestState": state,
            })))
        })
    }

    /// An answer counts for one asking of exactly the question that was shown.
    fn recall(&self, request: &ConsentRequest) -> Decision {
        let (question, mut round) = (name_of(request), locked(&self.0.round));
        let Some(place) = round
            .unused
            .iter()
            .position(|answer| answer.question == question)
        else {
            round
                .unanswered
                .get_or_insert_with(|| Box::new(request.clone()));
            return Decision::AskFirst;
        };
        let answer = round.unused.remove(place);
        let decision = decision(answer.yes);
        round.used.push(answer);
        decision
    }

    async fn ask(&self, request: &ConsentRequest) -> Decision {
        let Parts {
            dispatcher,
            peer,
            terms,
            ..
        } = &*self.0;
        let id = Id::text(&unguessable());
        let expected = terms
            .can_ask
            .then(|| dispatcher.mailbox.expect(Topic::Answer, peer, &id));
        let Some(expected) = expected.flatten() else {
            return Decision::CannotAsk(CANNOT_ASK);
        };
        let mut message = elicitation(request);
        (message["jsonrpc"], message["id"]) = (json!("2.0"), json!(id));
        peer.outbox.send(&message);
        tokio::select! {
            biased;
            yes = expected.arrival() => decision(yes),
            () = dispatcher.parting(peer) => Decision::CannotAsk("the connection ended before an answer came"),
            () = tokio::time::sleep(ANSWER_TIME) => {
                let params = json!({ "requestId": id, "reason": "no answer came in time" });
                peer.outbox.send(&json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": params }));
                Decision::CannotAsk("the user did not answer in time")
            }
        }
    }
}

impl Approver for Asker {
    async fn approve(&self, request: &ConsentRequest) -> Decision {
        if self.0.terms.revision.is_modern() {
            self.recall(request)
        } else {
            self.ask(request).await
        }
    }
}

/// A form with no fields: accepting it is the yes.
fn elicitation(request: &ConsentRequest) -> Value {
    let mut parts = json!({ "tool": request.tool(), "arguments": request.arguments() });
    if let Some(preview) = request.preview() {
        parts["preview"] = json!(preview);
    }
    json!({
        "method": "elicitation/create",
        "params": {
            "message": request.to_string(),
            "requestedSchema": { "type": "object", "properties": {} },
            "_meta": { "tool-runtime/consent": parts },
        },
    })
}

fn decision(yes: bool) -> Decision {
    if yes {
        Decision::Approve
    } else {
        Decision::Deny
    }
}

fn identify(tool: &str, caller: &Caller) -> [String; 4] {
    [tool, caller.app_id(), caller.user_id(), caller.session_id()].map(Into::into)
}

/// Names a question by its content. Some clients start a call afresh when their user has answered
/// and match the answer by name, which must fail if the terms have changed meanwhile.
fn name_of(request: &ConsentRequest) -> String {
    let digest = Sha256::digest(request.fingerprint());
    format!("consent-{}", BASE64_URL_SAFE_NO_PAD.encode(digest))
}
