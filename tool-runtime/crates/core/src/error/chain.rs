//! Finds a `ToolError` inside another error.
//!
//! A downcast is not enough: a boxed `anyhow::Error` and an `#[error(transparent)]` variant stand
//! in for the error that they hold, which then appears nowhere in the chain. They do pass on the
//! call of `source`, so a `ToolError` answers from there.

use std::cell::RefCell;
use std::error::Error;

use super::ToolError;

enum Search {
    Idle,
    Asking,
    Found(ToolError),
}

thread_local! {
    static SEARCH: RefCell<Search> = const { RefCell::new(Search::Idle) };
}

impl ToolError {
    /// The `ToolError` that `error` is, or stands in for.
    pub(crate) fn behind(error: &(dyn Error + 'static)) -> Option<Self> {
        SEARCH.set(Search::Asking);
        let _ = error.source();
        match SEARCH.replace(Search::Idle) {
            Search::Found(own) => Some(own),
            Search::Idle | Search::Asking => None,
        }
    }

    /// The texts of the causes, for an operator, without those that repeat what has been said.
    pub fn causes(&self) -> Vec<String> {
        let mut said = vec![self.to_string()];
        for cause in links(self).map(ToString::to_string) {
            if !said.iter().any(|earlier| earlier.contains(&cause)) {
                said.push(cause);
            }
        }
        said.split_off(1)
    }
}

impl Error for ToolError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        // This may run while the thread is ending, when nobody is asking.
        let _ = SEARCH.try_with(|search| {
            if matches!(*search.borrow(), Search::Asking) {
                search.replace(Search::Found(self.clone()));
            }
        });
        self.0.source.as_deref().map(|source| source as _)
    }
}

/// An error and then its causes.
pub(crate) fn links<'a>(
    error: &'a (dyn Error + 'static),
) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    std::iter::successors(Some(error), |&error| error.source())
}
