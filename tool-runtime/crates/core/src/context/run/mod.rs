//! One run of a tool.
//!
//! A question that is answered at once costs nothing. Otherwise the run waits where it is, unless
//! it holds something that other calls need. Then it is suspended: it is dropped, along with the
//! runs that it was called from, and the outermost call is repeated once the answer has come.

mod asking;
mod ending;
mod nested;
mod recording;

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::{Arc, Mutex, OnceLock};
use std::task::Poll;

pub(super) use asking::Assurance;
pub(crate) use ending::Ending;
use ending::Suspension;
pub(crate) use nested::Nested;

use super::dialogue::Entry;
use super::trail::{Auditor, Trail};
use super::{Dialogue, Status};
use crate::error::{ErrorKind, ToolError};
use crate::json::Document;
use crate::secrets::SecretArguments;
use crate::sync::locked;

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

    pub(super) fn tool(&self) -> &str {
        &self.setup.tool
    }

    /// The tool's words to a person, without the call's secrets.
    pub(super) fn without_secrets(&self, text: String) -> String {
        let hidden = self.secrets().and_then(|secrets| secrets.without(&text));
        hidden.unwrap_or(text)
    }

    fn secrets(&self) -> Option<&SecretArguments> {
        self.setup.secrets.as_deref()
    }

    fn recall(&self, is_wanted: impl Fn(&Entry) -> bool) -> Option<Entry> {
        self.setup.dialogue.as_ref()?.recall(is_wanted)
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
}

fn is_finished_call(entry: &Entry) -> bool {
    matches!(entry, Entry::Finished { .. })
}

fn unanswered(tool: &str) -> ToolError {
    let message = format!("{tool} needs consent, and the user must be asked first");
    ToolError::new(ErrorKind::Denied, message)
}
