//! What a tool can reach while it runs.

mod artifacts;
mod caller;
mod codec;
mod commit;
mod consent;
pub(crate) mod dialogue;
pub(crate) mod form;
mod journal;
mod locks;
mod memory;
pub(crate) mod page;
pub(crate) mod question;
mod run;
mod signals;
mod state;
mod status;
pub(crate) mod trail;
mod updates;

use std::fmt;
use std::sync::{Arc, LazyLock};

use serde::Serialize;

pub use artifacts::{Artifact, Artifacts, ArtifactsMut};
pub use caller::{Caller, Scope};
pub(crate) use commit::Receipt;
pub use consent::{Approver, ConsentRequest, Decision};
pub(crate) use dialogue::Dialogue;
pub use journal::Journal;
pub use memory::{Memory, MemoryMut, Recollection};
use question::{Answer, Question, Respondent};
use run::Assurance;
pub(crate) use run::{Ending, Nested, Run, Setup};
pub(crate) use signals::ProgressSink;
pub use signals::{Cancellation, Progress};
pub use state::{State, StateMut};
pub(crate) use status::Status;

use crate::error::ToolError;
use crate::json::{Document, Node, Span};
use crate::store::Store;

/// One call's identity, state, artifacts, memory, journal and consent.
///
/// A tool that takes `&mut ToolContext` may write, and waits its turn within its session. One that
/// takes `&ToolContext` runs alongside any other.
///
/// ```
/// # use tool_runtime::{Caller, ToolContext, ToolError};
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), ToolError> {
/// let mut ctx = ToolContext::new(Caller::new().user("ada"));
/// ctx.state_mut().update("user:visits", |visits: u32| visits + 1)?;
/// ctx.commit().await?;
/// assert_eq!(ctx.state().get::<u32>("user:visits").await?, Some(1));
/// # Ok(())
/// # }
/// ```
pub struct ToolContext {
    caller: Caller,
    pub(crate) store: Store,
    /// Made when first used, which many calls never do.
    staged: LazyLock<Box<commit::Staged>>,
    run: Arc<Run>,
    pub(crate) call_id: Option<String>,
    pub(crate) idempotency_key: Option<String>,
    pub(crate) progress: Option<ProgressSink>,
}

impl ToolContext {
    /// A context on an empty store of its own, for calling a tool's function directly in a test.
    pub fn new(caller: Caller) -> Self {
        Self::on_store(Store::memory(), caller)
    }

    /// A context on `store`, for a test or for a host that reads and seeds what its tools see.
    /// Writes are stored by [`commit`](Self::commit).
    pub fn on_store(store: Store, caller: Caller) -> Self {
        let run = Run::new(Setup {
            kind: "tool",
            tool: "this tool".into(),
            is_approved: false,
            has_turn: false,
            is_blocking: false,
            is_in_registry: false,
            parent: None,
            dialogue: None,
            secrets: None,
            auditor: None,
        });
        run.show(Document::of(Node::Object(Span::EMPTY)));
        Self::for_run(store, caller, run)
    }

    pub(crate) fn for_run(store: Store, caller: Caller, run: Arc<Run>) -> Self {
        Self {
            caller,
            store,
            staged: LazyLock::default(),
            call_id: None,
            idempotency_key: None,
            progress: None,
            run,
        }
    }

    /// The id that the model or client gave this call, if any.
    pub fn call_id(&self) -> Option<&str> {
        self.call_id.as_deref()
    }

    /// The call's idempotency key, if it has one and the tool is not read-only.
    pub fn idempotency_key(&self) -> Option<&str> {
        self.idempotency_key.as_deref()
    }

    /// The app, user, session, agent and invocation, and any attached values.
    pub fn caller(&self) -> &Caller {
        &self.caller
    }

    /// Whether the journal and state outlive this process.
    pub fn is_durable(&self) -> bool {
        self.store.is_durable()
    }

    /// Reads state.
    pub fn state(&self) -> State<'_> {
        State(self)
    }

    /// Writes state.
    pub fn state_mut(&mut self) -> StateMut<'_> {
        StateMut(self)
    }

    /// Reads files.
    pub fn artifacts(&self) -> Artifacts<'_> {
        Artifacts(self)
    }

    /// Saves and removes files.
    pub fn artifacts_mut(&mut self) -> ArtifactsMut<'_> {
        ArtifactsMut(self)
    }

    /// Searches the user's memory.
    pub fn memory(&self) -> Memory<'_> {
        Memory(self)
    }

    /// Adds to the user's memory and removes from it.
    pub fn memory_mut(&mut self) -> MemoryMut<'_> {
        MemoryMut(self)
    }

    /// The journal that `scope` shares.
    pub fn journal(&self, scope: Scope) -> Journal<'_> {
        Journal {
            context: self,
            scope,
        }
    }

    /// Asks for consent to the terms in `preview`: a sentence, or anything serialisable.
    ///
    /// The call may be repeated once the answer has come, so the code before this must have no
    /// effects, and must arrive at the same preview unless the terms have really changed.
    ///
    /// # Errors
    /// [`ErrorKind::Denied`](crate::ErrorKind::Denied) unless consent is given.
    pub async fn confirm(&self, preview: impl Serialize) -> Result<(), ToolError> {
        let terms = consent::terms(&preview)?;
        self.run
            .confirm(&self.caller, terms, Assurance::Routine)
            .await
    }

    /// As [`confirm`](Self::confirm), for terms that a person must see. Approval in advance
    /// (`--approve`, `--yes` or a fixed [`Decision`]) does not cover them.
    ///
    /// # Errors
    /// [`ErrorKind::Denied`](crate::ErrorKind::Denied) unless a person agrees.
    pub async fn confirm_in_person(&self, preview: impl Serialize) -> Result<(), ToolError> {
        let terms = consent::terms(&preview)?;
        self.run
            .confirm(&self.caller, terms, Assurance::InPerson)
            .await
    }

    /// Tells the caller how far the work has come.
    pub fn progress(&self, mut progress: Progress) {
        if let Some(report) = &self.progress {
            progress.message = progress.message.map(|text| self.run.without_secrets(text));
            report(progress);
        }
    }

    /// Whether the call has been cancelled or has run out of time. Blocking code should check this.
    pub fn is_cancelled(&self) -> bool {
        self.run.status.stop().is_cancelled()
    }

    /// Waits until the call is cancelled or runs out of time. The tool may then return, but is
    /// dropped if it waits for anything more.
    pub async fn cancelled(&self) {
        self.run.status.stop().cancelled().await;
    }

    /// The signal behind [`cancelled`](Self::cancelled), to pass on to other tasks and calls.
    pub fn cancellation(&self) -> Cancellation {
        self.run.status.stop().clone()
    }

    /// Sets the error that the caller gets if a timeout or cancellation cuts the call off from here
    /// on, such as one that names the transaction that is about to be sent.
    pub fn if_interrupted(&self, error: ToolError) {
        *crate::sync::locked(&self.run.status.if_interrupted) = Some(error);
    }

    /// Asks the agent to end its enclosing loop.
    pub fn escalate(&mut self) {
        self.staged.actions.escalate = true;
    }

    /// Asks that this agent run next.
    pub fn transfer_to_agent(&mut self, agent: impl Into<String>) {
        self.staged.actions.transfer_to_agent = Some(agent.into());
    }

    /// Asks that the result be shown as it is, without another model turn.
    pub fn skip_summarization(&mut self) {
        self.staged.actions.skip_summarization = true;
    }
}

impl fmt::Debug for ToolContext {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ToolContext")
            .field("call_id", &self.call_id)
            .field("caller", &self.caller)
            .finish_non_exhaustive()
    }
}
