//! What a database must do to hold a store.

use std::any::Any;
use std::future::ready;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::{Entry, Filter, Key, Owner, scan};
use crate::error::ToolError;
use crate::platform::BoxFuture;

/// What a [`Backend`] answers with.
pub type Reply<'a, T> = BoxFuture<'a, Result<T, ToolError>>;

/// Decides a transaction's changes from the current values of its keys, given in the keys' order.
pub type Plan = Box<dyn FnOnce(Vec<Option<Vec<u8>>>) -> Result<Vec<Change>, ToolError> + Send>;

/// Keeps a lock until it is dropped.
pub type Held = Box<dyn Send + Sync>;

/// Stands for one holder's time with a lock that can be lost. A backend gets its own type back by
/// downcasting.
pub trait Fence: Any + Send + Sync {
    /// Whether the lock has been released, and is known to have been held until then.
    fn was_kept(&self) -> bool;
}

/// One write of a transaction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    /// Creates or replaces a record.
    Put {
        /// Its name.
        key: Key,
        /// Its content.
        value: Vec<u8>,
        /// When it stops existing, in milliseconds since 1970.
        expires: Option<u64>,
        /// The distinct terms under which [`Backend::matches`] finds it. Only new memories have any.
        terms: Vec<String>,
    },
    /// Removes a record, if there is one.
    Remove(Key),
}

impl Change {
    pub(crate) fn put(key: Key, value: Vec<u8>) -> Self {
        Self::Put {
            key,
            value,
            expires: None,
            terms: Vec::new(),
        }
    }

    pub(crate) fn expiring_in(mut self, lifetime: Duration) -> Self {
        if let Self::Put { expires, .. } = &mut self {
            let millis = u64::try_from(lifetime.as_millis()).unwrap_or(u64::MAX);
            *expires = Some(super::now().saturating_add(millis));
        }
        self
    }

    pub(crate) fn key(&self) -> &Key {
        match self {
            Self::Put { key, .. } | Self::Remove(key) => key,
        }
    }
}

/// A database under a [`Store`](super::Store): keyed bytes, transactions and locks, and
/// optionally a term index. `testing::check_backend` tests one.
///
/// An expired record is absent for every method but [`clear_expired`](Self::clear_expired).
/// Errors have the kind [`ErrorKind::Store`](crate::ErrorKind::Store) and reach models, so they
/// hold no credentials.
pub trait Backend: Send + Sync + 'static {
    /// Whether records outlive this process.
    fn is_durable(&self) -> bool;

    /// The database's file, if it is a local one.
    fn path(&self) -> Option<&Path> {
        None
    }

    /// The value of a record.
    fn get<'a>(&'a self, key: &'a Key) -> Reply<'a, Option<Vec<u8>>>;

    /// The selected records, sorted by key.
    fn list<'a>(&'a self, filter: &'a Filter) -> Reply<'a, Vec<Entry>>;

    /// Reads `keys`, runs `plan` on their values and makes all of its changes or none.
    ///
    /// Transactions that share a key, present or not, run one after the other. Dropping the future
    /// must not leave half of the changes.
    fn transact(&self, keys: Vec<Key>, plan: Plan) -> Reply<'_, ()>;

    /// Removes the selected records and counts them.
    fn delete<'a>(&'a self, filter: &'a Filter) -> Reply<'a, u64>;

    /// Removes the expired records and counts them.
    fn clear_expired(&self) -> Reply<'_, u64>;

    /// For each term, the ids of `owner`'s records that have it. The backend numbers its records,
    /// and newer ones get higher ids.
    ///
    /// Implement this and [`get_by_ids`](Self::get_by_ids) together, or neither. Without them each
    /// search reads all of its user's memories.
    fn matches<'a>(&'a self, owner: &'a Owner, terms: &'a [String]) -> Reply<'a, Vec<Vec<u64>>> {
        Box::pin(scan::matches(self, owner, terms))
    }

    /// The values of those of `owner`'s memories that have these ids, in the order given.
    fn get_by_ids<'a>(&'a self, owner: &'a Owner, ids: &'a [u64]) -> Reply<'a, Vec<Vec<u8>>> {
        Box::pin(scan::get_by_ids(self, owner, ids))
    }

    /// Waits until no other process holds the lock `name`, and takes it. The death of the process
    /// must release it. The store itself queues the waiters within one process.
    fn lock(&self, name: String) -> Reply<'_, Held>;

    /// [`lock`](Self::lock), with a fence if the lock can be lost while its holder runs on.
    fn lock_fenced(&self, name: String) -> Reply<'_, (Held, Option<Arc<dyn Fence>>)> {
        Box::pin(async move { Ok((self.lock(name).await?, None)) })
    }

    /// [`transact`](Self::transact) for a call that has taken locks, some perhaps released since.
    ///
    /// It must change nothing if one of them was lost, and nobody else may get one that is still
    /// held between that check and the commit.
    fn transact_fenced(
        &self,
        keys: Vec<Key>,
        plan: Plan,
        _fences: Vec<Arc<dyn Fence>>,
    ) -> Reply<'_, ()> {
        self.transact(keys, plan)
    }

    /// Finishes the writes in flight and lets go of the database, until it is next used.
    fn close(&self) -> Reply<'_, ()> {
        Box::pin(ready(Ok(())))
    }
}
