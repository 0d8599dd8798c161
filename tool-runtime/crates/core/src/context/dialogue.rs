//! What a call has been told so far, kept for when it is repeated.

use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};

use super::trail::Draft;
use super::{Answer, Question};
use crate::output::Outcome;
use crate::sync::locked;

/// Lets a front end ask a call's questions between its runs, rather than while it waits.
///
/// Give it to [`Caller::dialogue`](super::Caller::dialogue) and run the call. If the call fails
/// and [`open_question`](Self::open_question) has something, ask that, add the answer to the
/// transcript, and repeat the call with [`Dialogue::resume`].
#[derive(Clone, Debug, Default)]
pub struct Dialogue(Arc<Mutex<Round>>, Lacks);

/// What the front end cannot show.
#[derive(Clone, Copy, Debug, Default)]
struct Lacks {
    forms: bool,
    pages: bool,
}

/// One run of the call.
#[derive(Debug, Default)]
struct Round {
    /// From the earlier runs. Each entry serves once.
    unused: Vec<Entry>,
    used: Vec<Entry>,
    open: Option<Question>,
}

/// The answers that a call has had. Keep it on the server: whoever can write one can give consent.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Transcript(Vec<Entry>);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Entry {
    Answered {
        question: String,
        answer: Answer,
    },
    /// An answer that came before its form was shown.
    Prefilled {
        form: String,
        answer: Answer,
    },
    /// A nested call that was given consent and ran, and so must not run again.
    Finished {
        call: String,
        outcome: Outcome,
    },
    /// The audit record that the repeat of a call goes on with.
    Recorded {
        call: String,
        draft: Box<Draft>,
    },
    /// An idempotency key that stays claimed for the repeat.
    Claimed {
        key: String,
    },
}

impl Transcript {
    /// Adds the answer to the question whose [`id`](Question::id) is `question`.
    pub fn record(&mut self, question: impl Into<String>, answer: Answer) {
        let question = question.into();
        self.0.push(Entry::Answered { question, answer });
    }

    /// Answers the next form of this [name](super::form::Form::name), whatever its message. Since
    /// it never gives consent, it can be taken from a client that has not been asked.
    pub fn prefill(&mut self, form: impl Into<String>, answer: Answer) {
        let form = form.into();
        self.0.push(Entry::Prefilled { form, answer });
    }
}

impl Entry {
    /// Whether this answers `asked`, whose id is `id`.
    pub(super) fn answers(&self, asked: &Question, id: &str) -> bool {
        match (self, asked) {
            (Self::Answered { question, .. }, _) => question == id,
            (Self::Prefilled { form, .. }, Question::Form(asked)) => form == asked.name(),
            _ => false,
        }
    }
}

impl Dialogue {
    /// The dialogue of a call that has asked nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// The dialogue of a call that is repeated with an answer.
    pub fn resume(transcript: Transcript) -> Self {
        Self(
            Arc::new(Mutex::new(Round {
                unused: transcript.0,
                ..Round::default()
            })),
            Lacks::default(),
        )
    }

    /// Says whether the front end can show a form; it can by default. If not, a tool that has one is
    /// told that nobody can be asked.
    #[must_use]
    pub fn shows_forms(mut self, is_able: bool) -> Self {
        self.1.forms = !is_able;
        self
    }

    /// As [`shows_forms`](Self::shows_forms), for sending the user to a web page.
    #[must_use]
    pub fn shows_pages(mut self, is_able: bool) -> Self {
        self.1.pages = !is_able;
        self
    }

    pub(super) fn takes(&self, question: &Question) -> bool {
        match question {
            Question::Consent(_) => true,
            Question::Form(_) => !self.1.forms,
            Question::Page(_) => !self.1.pages,
        }
    }

    /// The question that the call stopped at, if it did, and the transcript for its repeat.
    pub fn open_question(&self) -> Option<(Question, Transcript)> {
        let question = locked(&self.0).open.take()?;
        Some((question, self.take_transcript()))
    }

    /// Takes the first unused entry that `is_wanted`.
    pub(super) fn recall(&self, is_wanted: impl Fn(&Entry) -> bool) -> Option<Entry> {
        let unused = &mut locked(&self.0).unused;
        let position = unused.iter().position(is_wanted)?;
        Some(unused.remove(position))
    }

    /// Keeps what a run that has ended was told, and the question that it stopped at.
    pub(super) fn keep(&self, used: Vec<Entry>, open: Option<Question>) {
        let mut round = locked(&self.0);
        round.used.extend(used);
        round.open = round.open.take().or(open);
    }

    pub(super) fn has_unused(&self) -> bool {
        !locked(&self.0).unused.is_empty()
    }

    /// How many answers of earlier runs this one had no use for.
    pub(super) fn stale_answers(&self) -> usize {
        let is_answer = |entry: &&Entry| matches!(entry, Entry::Answered { .. });
        locked(&self.0).unused.iter().filter(is_answer).count()
    }

    /// Makes everything said so far, and `entries`, available to the next run.
    pub(super) fn rewind(&self, entries: Vec<Entry>) {
        locked(&self.0).unused.extend(entries);
    }

    fn take_transcript(&self) -> Transcript {
        let Round { used, unused, .. } = std::mem::take(&mut *locked(&self.0));
        // An answer to terms that have since changed is of no more use.
        let effects = unused
            .into_iter()
            .filter(|entry| !matches!(entry, Entry::Answered { .. } | Entry::Prefilled { .. }));
        Transcript(used.into_iter().chain(effects).collect())
    }
}
