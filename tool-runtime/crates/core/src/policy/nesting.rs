//! Refuses a nested call that would wait for the call that it was made from.

use crate::error::ToolError;
use crate::store::{Place, QueueId};

tokio::task_local! {
    /// A task that a tool spawns has none.
    static HELD: Vec<QueueId>;
}

/// The session queues in which the enclosing calls have the turn.
pub(super) struct Enclosing(Vec<QueueId>);

impl Enclosing {
    pub(super) fn current() -> Self {
        Self(HELD.try_with(Vec::clone).unwrap_or_default())
    }

    /// Adds a writing call's own turn.
    ///
    /// Letting the inner call go first would not do: it would miss the outer call's writes, and
    /// then be overwritten by them.
    pub(super) fn and(mut self, turn: &Place, tool: &str) -> Result<Self, ToolError> {
        if self.0.contains(turn.queue()) {
            return Err(ToolError::failed(format!(
                "`{tool}` was not run: it may write the session's state, and so may the call that it was made \
                 from, so each would wait for the other. Call its function directly with the same context, \
                 use another session, or let the outer tool take `&ToolContext`"
            )));
        }
        self.0.push(turn.queue().clone());
        Ok(self)
    }

    /// Runs `work` inside these turns.
    pub(super) fn around<F: Future>(self, work: F) -> impl Future<Output = F::Output> {
        HELD.scope(self.0, work)
    }
}
