//! A call that a tool makes while it runs.

use std::sync::Arc;

use super::{CURRENT, Run};
use crate::context::Dialogue;
use crate::sync::locked;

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
