//! Named first-come, first-served queues within one process.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, VecDeque};
use std::future::poll_fn;
use std::sync::{Arc, Mutex};
use std::task::{Poll, Waker};

use crate::sync::locked;

/// Unlike with an async mutex, a place is taken at once and waited for later, so the order is the
/// order of asking whatever the scheduler does.
#[derive(Clone, Default)]
pub(crate) struct Queues(Arc<Mutex<BTreeMap<Arc<str>, Queue>>>);

/// Most queues hold one, which takes no allocation.
#[derive(Default)]
struct Queue {
    front: u64,
    /// In the order of their numbers.
    behind: VecDeque<(u64, Option<Waker>)>,
}

impl Queue {
    fn position(&self, number: u64) -> usize {
        self.behind.partition_point(|(ahead, _)| *ahead < number)
    }
}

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
        let number = match locked(&self.0).entry(name.clone()) {
            Entry::Vacant(vacant) => vacant.insert(Queue::default()).front,
            Entry::Occupied(mut taken) => {
                let Queue { front, behind } = taken.get_mut();
                let number = behind.back().map_or(*front, |(last, _)| *last) + 1;
                behind.push_back((number, None));
                number
            }
        };
        let all = self.clone();
        Place {
            id: QueueId { all, name },
            number,
        }
    }
}

impl Place {
    pub(crate) fn queue(&self) -> &QueueId {
        &self.id
    }

    /// Waits until everyone who joined earlier has left.
    pub(crate) async fn wait(&self) {
        let QueueId { all, name } = &self.id;
        // Only whoever found the queue empty has the number 0.
        if self.number == 0 {
            return;
        }
        poll_fn(|task| match locked(&all.0).get_mut(name) {
            Some(queue) if queue.front != self.number => {
                let position = queue.position(self.number);
                queue.behind[position].1 = Some(task.waker().clone());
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
        let Entry::Occupied(mut entry) = queues.entry(name.clone()) else {
            return;
        };
        let queue = entry.get_mut();
        if queue.front != self.number {
            queue.behind.remove(queue.position(self.number));
            return;
        }
        let Some((next, waker)) = queue.behind.pop_front() else {
            entry.remove();
            return;
        };
        queue.front = next;
        drop(queues);
        waker.into_iter().for_each(Waker::wake);
    }
}
