//! Where state, artifacts, memory and the journal are kept.
//!
//! Most programs only need [`Store::open`]. The other types are for looking at stored data and for
//! putting a [`Store`] on another database by implementing [`Backend`].

mod backend;
mod in_memory;
mod key;
mod locks;
mod logged;
mod open;
mod queues;
mod scan;
#[cfg(any(feature = "sqlite", feature = "postgres"))]
mod sql;
pub(crate) mod terms;
pub(crate) mod updates;

use std::fmt;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

pub use backend::{Backend, Change, Fence, Held, Plan, Reply};
pub use key::{Entry, Filter, Key, Kind, Owner};
pub use locks::Lock;
pub(crate) use queues::{Place, QueueId, Queues};

use crate::error::ToolError;
use crate::fair_share::FairShare;
use crate::platform::SystemTime;
use in_memory::InMemory;
use logged::Logged;

/// A handle on stored data. Clones share it.
#[derive(Clone)]
pub struct Store(Arc<Shared>);

struct Shared {
    backend: Box<dyn Backend>,
    scratch: InMemory,
    queues: Queues,
    lock_shares: FairShare,
    feed: OnceLock<updates::Feed>,
    updates_made: AtomicU64,
}

impl Store {
    /// A store on your own database.
    pub fn new(backend: impl Backend) -> Self {
        if let Some(path) = backend.path() {
            crate::secrets::hide_file(path);
        }
        Self::on(Box::new(Logged::new(backend)))
    }

    fn on(backend: Box<dyn Backend>) -> Self {
        Self(Arc::new(Shared {
            backend,
            lock_shares: FairShare::new(locks::CAPACITY),
            feed: OnceLock::new(),
            updates_made: AtomicU64::new(0),
            scratch: InMemory::default(),
            queues: Queues::default(),
        }))
    }

    /// An empty store that lasts as long as its last clone.
    pub fn memory() -> Self {
        Self::on(Box::<InMemory>::default())
    }

    /// Whether what is stored outlives this process.
    pub fn is_durable(&self) -> bool {
        self.backend().is_durable()
    }

    /// The database's file, if it is a local one. Files whose names extend its name belong to it too.
    pub fn path(&self) -> Option<&Path> {
        self.backend().path()
    }

    /// The stored records that `filter` selects, sorted by key.
    pub async fn list(&self, filter: &Filter) -> Result<Vec<Entry>, ToolError> {
        filter.check()?;
        self.backend().list(filter).await
    }

    /// The bytes of one record.
    pub async fn get(&self, key: &Key) -> Result<Option<Vec<u8>>, ToolError> {
        key.check()?;
        self.backend().get(key).await
    }

    /// Deletes the records that `filter` selects, and says how many there were.
    pub async fn delete(&self, filter: &Filter) -> Result<u64, ToolError> {
        filter.check()?;
        self.backend().delete(filter).await
    }

    /// Frees the space of expired records now, and says how many there were. Writing also does
    /// this from time to time, and an expired record is never read.
    pub async fn clear_expired(&self) -> Result<u64, ToolError> {
        self.backend().clear_expired().await
    }

    /// Finishes the writes in flight and lets go of the database. Using the store again reopens it.
    ///
    /// Unless another process has it open, a SQLite store is then one file that is safe to copy.
    /// Dropping a store's last clone also moves all data into that file, but may leave empty
    /// `-wal` and `-shm` files beside it.
    pub async fn close(&self) -> Result<(), ToolError> {
        self.backend().close().await
    }

    /// Keeps `value` until it is [redeemed](Self::redeem) or `lifetime` has passed.
    pub async fn issue(
        &self,
        ticket: &str,
        value: Vec<u8>,
        lifetime: Duration,
    ) -> Result<(), ToolError> {
        let key = Key::new(Kind::Ticket, Owner::default(), ticket)?;
        self.write(Change::put(key, value).expiring_in(lifetime))
            .await
    }

    /// Takes the value [issued](Self::issue) under `ticket`. Of all the processes that share the
    /// store, exactly one gets it.
    pub async fn redeem(&self, ticket: &str) -> Result<Option<Vec<u8>>, ToolError> {
        let Ok(key) = Key::new(Kind::Ticket, Owner::default(), ticket) else {
            return Ok(None);
        };
        self.transact(vec![key.clone()], |mut found| {
            Ok((vec![Change::Remove(key)], found.remove(0)))
        })
        .await
    }

    /// Stores `change` unless its key is taken, in which case the value found is returned.
    pub(crate) async fn put_if_absent(&self, change: Change) -> Result<Option<Vec<u8>>, ToolError> {
        self.transact(vec![change.key().clone()], |mut found| {
            Ok(match found.remove(0) {
                None => (vec![change], None),
                taken => (Vec::new(), taken),
            })
        })
        .await
    }

    pub(crate) async fn write(&self, change: Change) -> Result<(), ToolError> {
        self.transact(vec![change.key().clone()], |_| Ok((vec![change], ())))
            .await
    }

    /// [`Backend::transact`] for a plan that also has something to tell its caller.
    pub(crate) async fn transact<T: Send + 'static>(
        &self,
        keys: Vec<Key>,
        plan: impl FnOnce(Vec<Option<Vec<u8>>>) -> Result<(Vec<Change>, T), ToolError> + Send + 'static,
    ) -> Result<T, ToolError> {
        self.transact_fenced(keys, plan, Vec::new()).await
    }

    /// [`transact`](Self::transact), unless the lock behind one of `fences` was lost.
    pub(crate) async fn transact_fenced<T: Send + 'static>(
        &self,
        keys: Vec<Key>,
        plan: impl FnOnce(Vec<Option<Vec<u8>>>) -> Result<(Vec<Change>, T), ToolError> + Send + 'static,
        fences: Vec<Arc<dyn Fence>>,
    ) -> Result<T, ToolError> {
        let (tell, told) = tokio::sync::oneshot::channel();
        let plan: Plan = Box::new(move |found| {
            let (changes, outcome) = plan(found)?;
            // A caller that has gone away does not stop the write.
            let _ = tell.send(outcome);
            Ok(changes)
        });
        self.backend().transact_fenced(keys, plan, fences).await?;
        told.await
            .map_err(|_| failure("the store acknowledged a write that it did not make"))
    }

    pub(crate) fn backend(&self) -> &dyn Backend {
        &*self.0.backend
    }

    /// Holds `temp:` state, which must never reach a disk.
    pub(crate) fn scratch(&self) -> &dyn Backend {
        &self.0.scratch
    }

    pub(crate) fn queues(&self) -> &Queues {
        &self.0.queues
    }
}

impl Default for Store {
    fn default() -> Self {
        Self::memory()
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Store")
            .field("durable", &self.is_durable())
            .finish_non_exhaustive()
    }
}

pub(crate) fn failure(message: impl Into<String>) -> ToolError {
    ToolError::new(crate::error::ErrorKind::Store, message.into())
}

/// Something to do at most once a minute, such as clearing expired records.
#[derive(Default)]
struct Periodic {
    due: AtomicU64,
}

impl Periodic {
    /// True for one of those who ask in each minute.
    fn is_due(&self) -> bool {
        let postpone = |due| (now() >= due).then(|| now() + 60_000);
        self.due.fetch_update(Relaxed, Relaxed, postpone).is_ok()
    }
}

/// Milliseconds since 1970.
pub(crate) fn now() -> u64 {
    let since_1970 = SystemTime::now()
        .duration_since(SystemTime::UNIX_EPOCH)
        .unwrap_or_default();
    u64::try_from(since_1970.as_millis()).unwrap_or(u64::MAX)
}
