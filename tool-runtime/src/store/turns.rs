//! Named first-come, first-served queues within one process.

use std::collections::{BTreeMap, HashMap};
use std::future::poll_fn;
use std::sync::{Arc, Mutex};
use std::task::{Poll, Waker};

use super::locked;

/// Unlike with an async mutex, a place is taken at once and waited for later, so the order is the
/// order of asking whatever the scheduler does.
#[derive(Clone, Default)]
pub(crate) struct Turns(Arc<Mutex<HashMap<Arc<str>, Queue>>>);

type Queue = BTreeMap<u64, Option<Waker>>;

/// Tells one queue from another.
#[derive(Clone)]
pub(crate) struct Line {
    turns: Turns,
    name: Arc<str>,
}

impl PartialEq for Line {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.turns.0, &other.turns.0) && self.name == other.name
    }
}

/// A place in a queue, given up when dropped.
pub(crate) struct Turn {
    line: Line,
    place: u64,
}

impl Turns {
    pub(crate) fn join(&self, name: String) -> Turn {
        let name = Arc::<str>::from(name);
        let mut queues = locked(&self.0);
        let queue = queues.entry(name.clone()).or_default();
        let place = queue.last_key_value().map_or(0, |(last, _)| last + 1);
        queue.insert(place, None);
        let turns = self.clone();
        let line = Line { turns, name };
        Turn { line, place }
    }
}

impl Turn {
    pub(crate) fn line(&self) -> &Line {
        &self.line
    }

    /// Waits until everyone who joined earlier has left.
    pub(crate) async fn wait(&self) {
        let Line { turns, name } = &self.line;
        poll_fn(|task| match locked(&turns.0).get_mut(name) {
            Some(queue) if queue.keys().next() != Some(&self.place) => {
                queue.insert(self.place, Some(task.waker().clone()));
                Poll::Pending
            }
            _ => Poll::Ready(()),
        })
        .await;
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let Line { turns, name } = &self.line;
        let mut queues = locked(&turns.0);
        let Some(queue) = queues.get_mut(name) else {
            return;
        };
        queue.remove(&self.place);
        let next = queue.values_mut().next().map(Option::take);
        if next.is_none() {
            queues.remove(name);
        }
        drop(queues);
        if let Some(Some(waker)) = next {
            waker.wake();
        }
    }
}
