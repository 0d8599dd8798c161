//! How a run asks for consent, and its other questions.

use std::future::pending;
use std::sync::LazyLock;

use super::{Run, is_finished_call, unanswered};
use crate::audit::{self, Verdict};
use crate::context::caller::IN_ADVANCE;
use crate::context::dialogue::Entry;
use crate::context::{Answer, Caller, ConsentRequest, Question};
use crate::error::{Effect, ErrorKind, ToolError};
use crate::future::poll_once;
use crate::sync::locked;

/// How firmly consent must be given.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::context) enum Assurance {
    Routine,
    InPerson,
}

impl Assurance {
    pub(in crate::context) fn nobody_to_ask(self) -> Answer {
        let advice = match self {
            Self::Routine => "the operator can set an approver, or approve this tool in advance",
            Self::InPerson => {
                "a person must see these terms, so approval in advance does not count"
            }
        };
        Answer::Unavailable(advice.to_owned())
    }
}

impl Run {
    /// Asks whether the call as a whole may go ahead.
    pub(crate) async fn consent_to_call(&self, caller: &Caller) -> Result<(), ToolError> {
        let verdict = self.consent(caller, None, Assurance::Routine).await;
        locked(&self.state).has_consent = verdict.is_ok();
        verdict
    }

    /// Asks from inside the tool, with the JSON of its terms.
    pub(in crate::context) async fn confirm(
        &self,
        caller: &Caller,
        terms: String,
        assurance: Assurance,
    ) -> Result<(), ToolError> {
        self.status.note_question();
        let verdict = self.consent(caller, Some(terms), assurance).await;
        locked(&self.state).may_have_acted |= verdict.is_ok();
        verdict
    }

    async fn consent(
        &self,
        caller: &Caller,
        terms: Option<String>,
        assurance: Assurance,
    ) -> Result<(), ToolError> {
        let (tool, arguments) = (&self.setup.tool, self.arguments.get());
        let noted = (self.open_trail(caller)).map(|trail| (trail, trail.asks(terms.as_deref())));
        let (answer, by) = match arguments {
            _ if self.setup.is_approved && assurance == Assurance::Routine => {
                (Answer::Accept(None), "operator")
            }
            None => (assurance.nobody_to_ask(), ""),
            Some(arguments) => {
                let mut request =
                    ConsentRequest::new(tool, arguments.root(), terms, assurance, caller.clone())
                        .hiding(self.secrets());
                request.follows_effect = (self.lineage())
                    .any(|run| locked(&run.state).used.iter().any(is_finished_call));
                let kept = noted.map(|_| request.clone());
                if kept
                    .as_ref()
                    .is_some_and(|kept| caller.channel(kept) != IN_ADVANCE)
                    && caller.can_be_asked()
                {
                    self.record(audit::Outcome::Waiting).await?;
                }
                let answer = self.ask(caller, Question::Consent(request)).await;
                (answer, kept.map_or("", |kept| caller.channel(&kept)))
            }
        };
        if let Some((trail, number)) = noted {
            let verdict = match answer {
                Answer::Accept(_) => Verdict::Approved,
                Answer::Decline => Verdict::Declined,
                Answer::Unavailable(_) => Verdict::Unavailable,
                Answer::Later => Verdict::Asked,
            };
            trail.answered(number, verdict, by);
            if verdict == Verdict::Approved {
                self.record(audit::Outcome::Started).await?;
            }
        }
        let reason = match answer {
            Answer::Accept(_) => return Ok(()),
            Answer::Decline => "it was refused".to_owned(),
            Answer::Unavailable(advice) => format!("there is nobody to ask: {advice}"),
            Answer::Later => return Err(unanswered(tool)),
        };
        let message = format!("{tool} needs consent, and {reason}");
        let refusal = ToolError::new(ErrorKind::Denied, message);
        locked(&self.state).refusal = Some(refusal.clone());
        Err(refusal)
    }

    /// Asks what only the user can answer, which no approval covers.
    pub(in crate::context) async fn inquire(&self, caller: &Caller, question: Question) -> Answer {
        self.status.note_question();
        let answer = self.ask(caller, question).await;
        locked(&self.state).has_inquired = true;
        answer
    }

    /// The tool and its arguments, to which an answer is tied.
    pub(in crate::context) fn asker(&self) -> (&str, String) {
        let arguments = match self.secrets() {
            Some(secrets) => Some(secrets.hash(self.tool())),
            None => (self.arguments.get()).map(|arguments| arguments.root().canonical()),
        };
        (self.tool(), arguments.unwrap_or_default())
    }

    /// `error`, saying that nothing happened unless the tool has been given consent to act.
    pub(in crate::context) fn with_known_effect(&self, error: ToolError) -> ToolError {
        match locked(&self.state).may_have_acted {
            true => error,
            false => error.with_effect(Effect::Nothing),
        }
    }

    /// Never returns if the run is suspended, so a tool cannot take that for a refusal.
    async fn ask(&self, caller: &Caller, question: Question) -> Answer {
        // The id is a hash of all the arguments, which may be long.
        let id = LazyLock::new(|| question.id());
        let earlier = self.recall(|entry| entry.answers(&question, &id));
        let answer = if let Some(Entry::Answered { answer, .. } | Entry::Prefilled { answer, .. }) =
            earlier
        {
            answer
        } else {
            let mut answering = caller.answer(question.clone());
            match poll_once(&mut answering).await {
                // A repeat of the run gets this answer again for nothing, so it is not remembered.
                Some(answer @ Answer::Accept(_)) if caller.has_decided(&question) => return answer,
                Some(answer) => answer,
                None if self.holds_up_others() => {
                    self.suspend(|suspension| suspension.awaited.push((id.clone(), answering)));
                    return pending().await;
                }
                None => {
                    let _paused: Vec<_> = self.lineage().map(|run| run.status.pause()).collect();
                    answering.await
                }
            }
        };
        if answer == Answer::Later && self.setup.is_in_registry {
            self.suspend(|suspension| _ = suspension.deferred.get_or_insert(question.clone()));
            return pending().await;
        }
        locked(&self.state).used.push(Entry::Answered {
            question: id.clone(),
            answer: answer.clone(),
        });
        answer
    }

    fn holds_up_others(&self) -> bool {
        self.setup.is_in_registry
            && self
                .lineage()
                .any(|run| run.setup.has_turn || run.is_blocking() || run.status.has_locks())
    }
}
