//! One run of a tool, and how it asks its questions.
//!
//! A question that is answered at once costs nothing. Otherwise the run waits where it is, unless
//! it holds something that other calls need. Then it is suspended: it is dropped, along with the
//! runs that it was called from, and the outermost call is repeated once the answer has come.

use std::future::{pending, poll_fn};
use std::pin::Pin;
use std::sync::{Arc, Mutex, OnceLock};
use std::task::Poll;

use super::caller::IN_ADVANCE;
use super::dialogue::Entry;
use super::trail::{Auditor, Draft, Trail};
use super::{Answer, Caller, ConsentRequest, Dialogue, Question, Status};
use crate::audit::{self, Verdict};
use crate::error::{Effect, ErrorKind, ToolError};
use crate::future::poll_once;
use crate::json::Document;
use crate::output::{Outcome, Output};
use crate::platform::BoxFuture;
use crate::secrets::SecretArguments;
use crate::sync::locked;

/// How many answers may go unused, because the terms changed, before a call gives up.
const MAX_STALE_ANSWERS: usize = 5;

tokio::task_local! {
    /// The run whose tool is being polled. A task that the tool spawns is not inside it.
    static CURRENT: Option<Arc<Run>>;
}

/// What a run's context, its pipeline and the calls nested in it share.
pub(crate) struct Run {
    pub(crate) status: Status,
    setup: Setup,
    /// The checked arguments, copied only if there is someone to show them to, or an audit trail.
    arguments: OnceLock<Document<'static>>,
    /// Set once the call has an audit record.
    trail: OnceLock<Box<Trail>>,
    state: Mutex<State>,
}

/// What does not change during a run.
pub(crate) struct Setup {
    pub(crate) kind: &'static str,
    pub(crate) tool: Arc<str>,
    pub(crate) is_approved: bool,
    pub(crate) has_turn: bool,
    pub(crate) is_blocking: bool,
    /// False for a context made by hand, which nothing could repeat.
    pub(crate) is_in_registry: bool,
    pub(crate) parent: Option<Arc<Run>>,
    pub(crate) dialogue: Option<Dialogue>,
    pub(crate) secrets: Option<Arc<SecretArguments>>,
    pub(crate) auditor: Option<Arc<Auditor>>,
}

#[derive(Default)]
struct State {
    used: Vec<Entry>,
    /// Consent was given to the call as a whole.
    has_consent: bool,
    /// Consent was given while the tool ran, so it may have had its effect.
    may_have_acted: bool,
    /// It asked for something other than consent, and went on with whatever came of that.
    has_inquired: bool,
    /// A refusal that the tool has not waited for anything since.
    refusal: Option<ToolError>,
    suspension: Option<Suspension>,
    nested_calls: usize,
}

/// The questions that a run stopped at.
#[derive(Default)]
pub(crate) struct Suspension {
    /// Those that someone is being asked now, by id.
    awaited: Vec<(String, BoxFuture<'static, Answer>)>,
    /// The first that is for the front end to ask later.
    deferred: Option<Question>,
    /// The tool that asked first.
    tool: Arc<str>,
    /// Filled in when the outermost run ends.
    used: Vec<Entry>,
}

/// How firmly consent must be given.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Assurance {
    Routine,
    InPerson,
}

impl Assurance {
    pub(super) fn nobody_to_ask(self) -> Answer {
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
    #[cfg_attr(
        target_family = "wasm",
        expect(clippy::arc_with_non_send_sync, reason = "there is one thread")
    )]
    pub(crate) fn new(setup: Setup) -> Arc<Self> {
        Arc::new(Self {
            status: Status::default(),
            setup,
            arguments: OnceLock::new(),
            trail: OnceLock::new(),
            state: Mutex::default(),
        })
    }

    /// Gives the arguments that its questions show.
    pub(crate) fn show(&self, arguments: Document<'static>) {
        self.arguments.get_or_init(|| arguments);
    }

    /// Asks whether the call as a whole may go ahead.
    pub(crate) async fn consent_to_call(&self, caller: &Caller) -> Result<(), ToolError> {
        let verdict = self.consent(caller, None, Assurance::Routine).await;
        locked(&self.state).has_consent = verdict.is_ok();
        verdict
    }

    /// Asks from inside the tool, with the JSON of its terms.
    pub(super) async fn confirm(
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
    pub(super) async fn inquire(&self, caller: &Caller, question: Question) -> Answer {
        self.status.note_question();
        let answer = self.ask(caller, question).await;
        locked(&self.state).has_inquired = true;
        answer
    }

    /// The tool and its arguments, to which an answer is tied.
    pub(super) fn asker(&self) -> (&str, String) {
        let arguments = match self.secrets() {
            Some(secrets) => Some(secrets.hash(self.tool())),
            None => (self.arguments.get()).map(|arguments| arguments.root().canonical()),
        };
        (self.tool(), arguments.unwrap_or_default())
    }

    pub(super) fn tool(&self) -> &str {
        &self.setup.tool
    }

    /// The tool's words to a person, without the call's secrets.
    pub(super) fn without_secrets(&self, text: String) -> String {
        let hidden = self.secrets().and_then(|secrets| secrets.without(&text));
        hidden.unwrap_or(text)
    }

    /// `error`, as that of a call that ends at its question.
    pub(super) fn at_question(&self, error: ToolError) -> ToolError {
        match locked(&self.state).may_have_acted {
            true => error,
            false => error.with_effect(Effect::Nothing),
        }
    }

    /// Never returns if the run is suspended, so a tool cannot take that for a refusal.
    async fn ask(&self, caller: &Caller, question: Question) -> Answer {
        let id = question.id();
        let earlier = self.recall(|entry| entry.answers(&question, &id));
        let answer = if let Some(Entry::Answered { answer, .. } | Entry::Prefilled { answer, .. }) =
            earlier
        {
            answer
        } else {
            let mut answering = caller.answer(question.clone());
            match poll_once(&mut answering).await {
                Some(answer) => answer,
                None if self.holds_up_others() => {
                    self.suspend(|suspension| suspension.awaited.push((id, answering)));
                    return pending().await;
                }
                None => {
                    let _paused: Vec<_> = self.lineage().map(|run| run.status.pause()).collect();
                    answering.await
                }
            }
        };
        if answer == Answer::Later && self.setup.is_in_registry {
            self.suspend(|suspension| _ = suspension.deferred.get_or_insert(question));
            return pending().await;
        }
        locked(&self.state).used.push(Entry::Answered {
            question: id,
            answer: answer.clone(),
        });
        answer
    }

    fn secrets(&self) -> Option<&SecretArguments> {
        self.setup.secrets.as_deref()
    }

    pub(crate) fn trail(&self) -> Option<&Trail> {
        self.trail.get().map(|trail| &**trail)
    }

    /// The call's audit record, begun if need be. `None` if the store keeps none.
    pub(crate) fn open_trail(&self, caller: &Caller) -> Option<&Trail> {
        let (auditor, arguments) = self.setup.auditor.as_ref().zip(self.arguments.get())?;
        Some(self.trail.get_or_init(|| {
            let shown = self.secrets().map(|secrets| secrets.masked().to_owned());
            let shown = shown.unwrap_or_else(|| arguments.root().canonical());
            let draft = Draft::new(self.setup.kind, &self.setup.tool, caller, shown);
            Trail::new(auditor, caller, self.setup.secrets.as_ref(), draft).into()
        }))
    }

    /// Stores the audit record. A call that cannot be put on record does not go on.
    pub(crate) async fn record(&self, outcome: audit::Outcome) -> Result<(), ToolError> {
        let Some(trail) = self.trail() else {
            return Ok(());
        };
        let _paused = self.status.pause();
        Box::pin(trail.write(outcome)).await.map_err(|error| {
            let message = format!(
                "the call cannot be put on the audit trail: {}",
                error.message()
            );
            match locked(&self.state).may_have_acted {
                true => error.with_message(message),
                false => error.with_message(message).with_effect(Effect::Nothing),
            }
        })
    }

    /// Leaves the audit record for the next run.
    pub(crate) fn keep_trail(&self, id: impl FnOnce() -> String) {
        if let Some(trail) = self.trail() {
            let (call, draft) = (id(), trail.draft().into());
            locked(&self.state)
                .used
                .push(Entry::Recorded { call, draft });
        }
    }

    /// Takes over the audit record that the last run left.
    pub(crate) fn take_trail(&self, caller: &Caller, id: impl FnOnce() -> String) {
        let Setup {
            auditor: Some(auditor),
            dialogue: Some(dialogue),
            secrets,
            ..
        } = &self.setup
        else {
            return;
        };
        if let Some(id) = dialogue.has_unused().then(id)
            && let Some(Entry::Recorded { draft, .. }) =
                self.recall(|entry| matches!(entry, Entry::Recorded { call, .. } if *call == id))
        {
            self.trail
                .get_or_init(|| Trail::new(auditor, caller, secrets.as_ref(), *draft).into());
        }
    }

    fn recall(&self, is_wanted: impl Fn(&Entry) -> bool) -> Option<Entry> {
        self.setup.dialogue.as_ref()?.recall(is_wanted)
    }

    fn suspend(&self, add: impl FnOnce(&mut Suspension)) {
        let mut state = locked(&self.state);
        add(state.suspension.get_or_insert_with(|| Suspension {
            tool: self.setup.tool.clone(),
            ..Suspension::default()
        }));
    }

    fn holds_up_others(&self) -> bool {
        self.setup.is_in_registry
            && self
                .lineage()
                .any(|run| run.setup.has_turn || run.is_blocking() || run.status.has_locks())
    }

    /// This run, and then those that it was called from.
    pub(super) fn lineage(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |run| run.setup.parent.as_deref())
    }

    /// Polls `work` as this run, until it finishes or the run is suspended. Nested calls get to
    /// finish first, so that what they did is known.
    pub(crate) fn drive<T>(
        self: &Arc<Self>,
        mut work: Pin<&mut (impl Future<Output = Result<T, ToolError>> + ?Sized)>,
    ) -> impl Future<Output = Result<T, ToolError>> {
        poll_fn(move |task| {
            let step = CURRENT.sync_scope(Some(self.clone()), || work.as_mut().poll(task));
            let mut state = locked(&self.state);
            if step.is_pending() {
                state.refusal = None;
            }
            match &state.suspension {
                Some(suspension) if state.nested_calls == 0 && step.is_pending() => {
                    Poll::Ready(Err(unanswered(&suspension.tool)))
                }
                _ => {
                    // A tool that finished has stopped waiting for its answer.
                    state.suspension.take_if(|_| step.is_ready());
                    step
                }
            }
        })
    }

    pub(super) fn is_blocking(&self) -> bool {
        self.setup.is_blocking
    }

    pub(super) fn is_in_registry(&self) -> bool {
        self.setup.is_in_registry
    }

    pub(crate) fn is_suspended(&self) -> bool {
        locked(&self.state).suspension.is_some()
    }

    /// Whether the tool got no further than a question. Code before one has no effects.
    pub(crate) fn stopped_at_question(&self) -> bool {
        let state = locked(&self.state);
        match state.suspension {
            Some(_) => !state.used.iter().any(is_finished_call),
            None => !state.may_have_acted && (state.refusal.is_some() || self.status.is_paused()),
        }
    }

    /// The outcome of this call in an earlier run of the call that it is nested in.
    pub(crate) fn earlier_outcome(&self, id: impl FnOnce() -> String) -> Option<Outcome> {
        self.setup
            .dialogue
            .as_ref()
            .filter(|dialogue| dialogue.has_unused())?;
        let id = id();
        match self.recall(|entry| matches!(entry, Entry::Finished { call, .. } if *call == id))? {
            Entry::Finished { outcome, .. } => {
                locked(&self.state).has_consent = true;
                Some(outcome)
            }
            _ => None,
        }
    }

    /// Leaves an idempotency key claimed for the next run.
    pub(crate) fn keep_claim(&self, key: &str) {
        let key = key.to_owned();
        locked(&self.state).used.push(Entry::Claimed { key });
    }

    /// Takes over a key that the last run left claimed.
    pub(crate) fn take_claim(&self, wanted: &str) -> bool {
        self.recall(|entry| matches!(entry, Entry::Claimed { key } if key == wanted))
            .is_some()
    }

    /// Hands what the run was told to the run that it is nested in, or else to its dialogue.
    pub(crate) fn end(
        &self,
        result: &Result<Output, ToolError>,
        id: impl FnOnce() -> String,
    ) -> Ending {
        let mut own = std::mem::take(&mut *locked(&self.state));
        let Setup {
            parent, dialogue, ..
        } = &self.setup;
        let did_nothing = matches!(result, Err(error) if error.effect() == Effect::Nothing);
        let has_acted = (own.has_consent || own.may_have_acted || own.has_inquired)
            && own.suspension.is_none()
            && !did_nothing;
        if has_acted && (parent.is_some() || dialogue.is_some()) {
            // This replaces its answers, which would otherwise approve a second such call.
            let (call, outcome) = (id(), Outcome::of(result.as_ref()).hiding(self.secrets()));
            own.used = vec![Entry::Finished { call, outcome }];
        }
        let Some(parent) = parent else {
            return match own.suspension {
                Some(suspension) if !suspension.awaited.is_empty() => Ending::Waiting(Suspension {
                    used: own.used,
                    ..suspension
                }),
                suspension => {
                    let open = suspension.and_then(|suspension| suspension.deferred);
                    if let Some(dialogue) = dialogue {
                        dialogue.keep(own.used, open);
                    }
                    Ending::Finished
                }
            };
        };
        let mut outer = locked(&parent.state);
        outer.used.append(&mut own.used);
        outer.may_have_acted |= has_acted;
        if own.refusal.is_some() && did_nothing {
            outer.refusal = own.refusal;
        }
        if self.status.has_asked() || own.has_consent {
            parent.status.note_question();
        }
        let Some(inner) = own.suspension else {
            return Ending::Finished;
        };
        match &mut outer.suspension {
            Some(first) => {
                first.awaited.extend(inner.awaited);
                first.deferred = first.deferred.take().or(inner.deferred);
            }
            none => *none = Some(inner),
        }
        Ending::WithParent
    }
}

/// What is left to do when a run has ended.
pub(crate) enum Ending {
    Finished,
    /// Wait for the answers, and repeat the call.
    Waiting(Suspension),
    /// The run that it is nested in is suspended too, and must not go on.
    WithParent,
}

impl Suspension {
    /// Waits for the answers, and readies `dialogue` for the repeat.
    pub(crate) async fn answered(mut self, dialogue: &Dialogue) -> Result<(), ToolError> {
        for (question, answering) in self.awaited {
            let answer = answering.await;
            self.used.push(Entry::Answered { question, answer });
        }
        if dialogue.stale_answers() >= MAX_STALE_ANSWERS {
            let message = format!(
                "{} needs consent, and its terms changed each time that they were answered",
                self.tool
            );
            return Err(ToolError::new(ErrorKind::Denied, message));
        }
        dialogue.rewind(self.used);
        Ok(())
    }
}

/// Counts a call as running inside the run that made it, until it is dropped.
pub(crate) struct Nested {
    parent: Arc<Run>,
}

impl Nested {
    /// `None` for a call that no tool is making.
    pub(crate) fn enter() -> Option<Self> {
        let parent = CURRENT.try_with(Option::clone).ok()??;
        locked(&parent.state).nested_calls += 1;
        Some(Self { parent })
    }

    pub(crate) fn parent(&self) -> Arc<Run> {
        self.parent.clone()
    }

    pub(crate) fn dialogue(&self) -> Option<&Dialogue> {
        self.parent.setup.dialogue.as_ref()
    }

    /// Runs `work` outside any tool. A hook's own calls are not part of the run around it.
    pub(crate) fn outside<F: Future>(work: F) -> impl Future<Output = F::Output> {
        CURRENT.scope(None, work)
    }
}

impl Drop for Nested {
    fn drop(&mut self) {
        locked(&self.parent.state).nested_calls -= 1;
    }
}

fn is_finished_call(entry: &Entry) -> bool {
    matches!(entry, Entry::Finished { .. })
}

fn unanswered(tool: &str) -> ToolError {
    let message = format!("{tool} needs consent, and the user must be asked first");
    ToolError::new(ErrorKind::Denied, message)
}
