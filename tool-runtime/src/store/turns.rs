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

/// A place in a queue, given up when dropped.
pub(crate) struct Turn {
    turns: Turns,
    name: Arc<str>,
    place: u64,
}

impl Turns {
    pub(crate) fn join(&self, name: String) -> Turn {
        let name = Arc::<str>::from(name);
        let mut queues = locked(&self.0);
        let queue = queues.entry(name.clone()).or_default();
        let place = queue.last_key_value().map_or(0, |(last, _)| last + 1);
        queue.insert(place, None);
        Turn {
            turns: self.clone(),
            name,
            place,
        }
    }
}

impl Turn {
    /// Waits until everyone who joined earlier has left.
    pub(crate) async fn wait(&self) {
        poll_fn(|task| match locked(&self.turns.0).get_mut(&self.name) {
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
        let mut queues = locked(&self.turns.0);
        let Some(queue) = queues.get_mut(&self.name) else {
            return;
        };
        queue.remove(&self.place);
        let next = queue.values_mut().next().map(Option::take);
        if next.is_none() {
            queues.remove(&self.name);
        }
        drop(queues);
        if let Some(Some(waker)) = next {
            waker.wake();
        }
    }
}
