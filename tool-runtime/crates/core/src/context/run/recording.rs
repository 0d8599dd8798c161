//! A run's record on the audit trail.

use super::{Run, Setup};
use crate::audit;
use crate::context::Caller;
use crate::context::dialogue::Entry;
use crate::context::trail::{Draft, Trail};
use crate::error::ToolError;
use crate::sync::locked;

impl Run {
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
            self.with_known_effect(error.with_message(message))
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
}
