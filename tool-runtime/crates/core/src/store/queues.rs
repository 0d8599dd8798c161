//! Named first-come, first-served queues within one process.

use std::collections::{BTreeMap, HashMap};
use std::future::poll_fn;
use std::sync::{Arc, Mutex};
use std::task::{Poll, Waker};

use crate::sync::locked;

/// Unlike with an async mutex, a place is taken at once and waited for later, so the order is the
/// order of asking whatever the scheduler does.
#[derive(Clone, Default)]
pub(crate) struct Queues(Arc<Mutex<HashMap<Arc<str>, Queue>>>);

type Queue = BTreeMap<u64, Option<Waker>>;

/// Tells one queue from another.
#[derive(Clone)]
pub(crate) struct QueueId {
    all: Queues,
    name: Arc<str>,
}

impl PartialEq for QueueId {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.all.0, &other.all.0) && self.name == other.name
    }
}

/// A place in a queue, given up when dropped.
pub(crate) struct Place {
    id: QueueId,
    number: u64,
}

impl Queues {
    pub(crate) fn join(&self, name: String) -> Place {
        let name = Arc::<str>::from(name);
        let mut queues = locked(&self.0);
        let queue = queues.entry(name.clone()).or_default();
        let number = queue.last_key_value().map_or(0, |(last, _)| last + 1);
        queue.insert(number, None);
        let all = self.clone();
        let id = QueueId { all, name };
        Place { id, number }
    }
}

impl Place {
    pub(crate) fn queue(&self) -> &QueueId {
        &self.id
    }

    /// Waits until everyone who joined earlier has left.
    pub(crate) async fn wait(&self) {
        let QueueId { all, name } = &self.id;
        poll_fn(|task| match locked(&all.0).get_mut(name) {
            Some(queue) if queue.keys().next() != Some(&self.number) => {
                queue.insert(self.number, Some(task.waker().clone()));
                Poll::Pending
            }
            _ => Poll::Ready(()),
        })
        .await;
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        let QueueId { all, name } = &self.id;
        let mut queues = locked(&all.0);
        let Some(queue) = queues.get_mut(name) else {
            return;
        };
        queue.remove(&self.number);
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
