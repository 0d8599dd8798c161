//! How a run ends, and what it leaves for the run that repeats it.

use std::sync::Arc;

use super::{Run, Setup};
use crate::context::dialogue::Entry;
use crate::context::{Answer, Dialogue, Question};
use crate::error::{Effect, ErrorKind, ToolError};
use crate::output::{Outcome, Output};
use crate::platform::BoxFuture;
use crate::sync::locked;

/// How many answers may go unused, because the terms changed, before a call gives up.
const MAX_STALE_ANSWERS: usize = 5;

impl Run {
    pub(super) fn suspend(&self, add: impl FnOnce(&mut Suspension)) {
        let mut state = locked(&self.state);
        add(state.suspension.get_or_insert_with(|| Suspension {
            tool: self.setup.tool.clone(),
            ..Suspension::default()
        }));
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

/// The questions that a run stopped at.
#[derive(Default)]
pub(crate) struct Suspension {
    /// Those that someone is being asked now, by id.
    pub(super) awaited: Vec<(String, BoxFuture<'static, Answer>)>,
    /// The first that is for the front end to ask later.
    pub(super) deferred: Option<Question>,
    /// The tool that asked first.
    pub(super) tool: Arc<str>,
    /// Filled in when the outermost run ends.
    used: Vec<Entry>,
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
