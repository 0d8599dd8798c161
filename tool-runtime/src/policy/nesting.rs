//! Knows which turns are held by the calls that a call is made from within.

use std::cell::RefCell;
use std::future::poll_fn;
use std::pin::Pin;

use crate::error::ToolError;
use crate::store::{Line, Turn};

thread_local! {
    /// Set only while such a call is being polled, so a task that it spawns is not inside it.
    static ENCLOSING: RefCell<Vec<Line>> = const { RefCell::new(Vec::new()) };
}

/// The turns that will not be given up before the code now running has finished.
pub(super) struct Enclosing(Vec<Line>);

impl Enclosing {
    pub(super) fn current() -> Self {
        Self(ENCLOSING.with_borrow(Vec::clone))
    }

    /// Adds a writing call's own turn.
    ///
    /// Letting the inner call go first would not do: it would miss the outer call's writes, and
    /// then be overwritten by them.
    pub(super) fn and(mut self, turn: &Turn, tool: &str) -> Result<Self, ToolError> {
        if self.0.contains(turn.line()) {
            return Err(ToolError::failed(format!(
                "`{tool}` was not run: it may write the session's state, and so may the call that it was made \
                 from, so each would wait for the other. Call its function directly with the same context, \
                 use another session, or let the outer tool take `&ToolContext`"
            )));
        }
        self.0.push(turn.line().clone());
        Ok(self)
    }

    /// Runs `work` inside these turns.
    pub(super) async fn around<F: Future>(mut self, mut work: Pin<&mut F>) -> F::Output {
        poll_fn(|task| {
            let _entered = Entered::new(&mut self.0);
            work.as_mut().poll(task)
        })
        .await
    }
}

/// Puts back what was there before, even after a panic.
struct Entered<'a>(&'a mut Vec<Line>);

impl<'a> Entered<'a> {
    fn new(lines: &'a mut Vec<Line>) -> Self {
        let mut entered = Self(lines);
        entered.swap();
        entered
    }

    fn swap(&mut self) {
        ENCLOSING.with_borrow_mut(|current| std::mem::swap(current, self.0));
    }
}

impl Drop for Entered<'_> {
    fn drop(&mut self) {
        self.swap();
    }
}
