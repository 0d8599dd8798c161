//! The open connections, and which of them to close when a new one needs a place.
//!
//! Nobody's share can be checked when a connection is accepted, since its user is not yet known.
//! So every connection gets in, at the cost of whoever holds the most idle ones.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use super::pools::Admission;

pub(super) const MAX_CONNECTIONS: usize = 4096;
/// Choosing looks at every connection, so one choice makes room for several.
const CLOSED_AT_ONCE: usize = 64;
/// When to choose again, in case all that were chosen have become busy.
const CLOSING_TIME: Duration = Duration::from_millis(50);

/// How many connections may be open. A quarter of the process's files is left to tools and stores.
pub(super) fn capacity() -> usize {
    #[cfg(unix)]
    if let Ok(files) = rlimit::Resource::NOFILE.get_soft() {
        return MAX_CONNECTIONS.min(usize::try_from(files / 4 * 3).unwrap_or(usize::MAX));
    }
    MAX_CONNECTIONS
}

pub(super) struct Connections {
    open: Vec<Weak<Connection>>,
    capacity: usize,
    room: Arc<Semaphore>,
}

pub(super) struct Connection {
    last_use: Mutex<LastUse>,
    unwanted: Notify,
    _place: OwnedSemaphorePermit,
}

/// Behind a proxy one connection serves many users, so it counts as the latest one's.
struct LastUse {
    /// `None` until a request has been authenticated.
    user: Option<Arc<str>>,
    request: Weak<Admission>,
    time: Instant,
}

impl Connections {
    pub(super) fn new() -> Self {
        let capacity = capacity();
        Self {
            open: Vec::new(),
            capacity,
            room: Arc::new(Semaphore::new(capacity)),
        }
    }

    /// A place for a connection that has just been accepted.
    pub(super) async fn add(&mut self) -> Arc<Connection> {
        let place = loop {
            if self.room.available_permits() == 0 {
                self.close_idle();
            }
            if let Ok(Ok(place)) = timeout(CLOSING_TIME, self.room.clone().acquire_owned()).await {
                break place;
            }
        };
        let connection = Arc::new(Connection {
            last_use: Mutex::new(LastUse {
                user: None,
                request: Weak::new(),
                time: Instant::now(),
            }),
            unwanted: Notify::new(),
            _place: place,
        });
        if self.open.len() >= 2 * self.capacity {
            self.open.retain(|other| other.strong_count() > 0);
        }
        self.open.push(Arc::downgrade(&connection));
        connection
    }

    /// Closes the stalest idle connections of whoever has the most. Unknown clients count as one.
    fn close_idle(&self) {
        let mut idle: HashMap<_, Vec<_>> = HashMap::new();
        for connection in self.open.iter().filter_map(Weak::upgrade) {
            let last_use = connection.last_use.lock();
            if last_use.request.strong_count() == 0 {
                let theirs = idle.entry(last_use.user.clone()).or_default();
                theirs.push((last_use.time, connection.clone()));
            }
        }
        // The newest may not have had time to say who they are.
        if let Some(unknown) = idle.get_mut(&None) {
            unknown.truncate(unknown.len().saturating_sub(self.capacity / 16));
        }
        let mut most = idle.into_values().max_by_key(Vec::len).unwrap_or_default();
        most.sort_by_key(|(time, _)| *time);
        for (_, connection) in most.iter().take(most.len().div_ceil(2).min(CLOSED_AT_ONCE)) {
            connection.unwanted.notify_one();
        }
    }
}

impl Connection {
    /// Notes whose request has arrived. One that was admitted keeps the connection from closing.
    pub(super) fn record_use(&self, user: Arc<str>, request: Option<&Arc<Admission>>) {
        *self.last_use.lock() = LastUse {
            user: Some(user),
            request: request.map(Arc::downgrade).unwrap_or_default(),
            time: Instant::now(),
        };
    }

    /// Completes when the connection is idle and its place is needed.
    pub(super) async fn evicted(&self) {
        loop {
            self.unwanted.notified().await;
            // A request may have arrived since it was chosen.
            if self.last_use.lock().request.strong_count() == 0 {
                return;
            }
        }
    }
}
