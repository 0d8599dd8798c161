//! A backend on SQL: everything that SQLite and PostgreSQL agree on.

mod driver;
mod fence;
mod pools;
#[cfg(feature = "postgres")]
pub(super) mod postgres;
mod queries;
#[cfg(feature = "sqlite")]
pub(super) mod sqlite;
mod transaction;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use sqlx::Database;
use tokio::sync::{OnceCell, OwnedRwLockReadGuard, RwLock, watch};

use super::{
    Backend, Entry, Fence, Filter, Held, Key, Owner, Periodic, Plan, Queues, Reply, failure,
};
use crate::error::ToolError;
use driver::{Bound, Driver};
use fence::{Fences, Kept, Tenure};
use pools::{Lane, Pools};

/// How long one piece of work may wait for the database.
const DATABASE_TIMEOUT: Duration = Duration::from_secs(45);

type Link<D> = <<D as Dialect>::Database as Database>::Connection;

/// What differs between the databases.
pub(in crate::store) trait Dialect: Send + Sync + Sized + 'static {
    type Database: Driver;
    /// What a local database keeps open beside its connections.
    type Files: Send + Sync;
    /// A named lock, released when dropped.
    type Lock: Send + Sync;

    /// Starts a transaction that will write.
    const BEGIN: &str;
    /// Step `n` takes the stored format from version `n` to `n + 1`.
    const MIGRATIONS: &[&[&str]];
    /// Waits until no other transaction is migrating.
    const LOCK_FORMAT: Option<&str>;
    /// Indexes record `$1` under the space-separated words `$2`.
    const INDEX_TERMS: &str;
    /// One row for each word of the JSON array `$1`: its records' numbers, joined by commas.
    const MATCH_TERMS: &str;
    /// Whether a record's number is in the JSON array `$1`.
    const IS_LISTED: &str;
    /// Deletes what expired by `$1`, with a row for each record.
    const CLEAR_EXPIRED: &str;

    /// Connects, and brings the format up to date with [`queries::migrate`].
    fn connect(&self) -> impl Future<Output = Result<Pools<Self>, ToolError>> + Send;

    /// Fails if the database that was opened is no longer the one that others would find.
    fn check(files: &Self::Files) -> Result<(), ToolError>;

    /// Leaves the database fit to be copied.
    fn close(pools: Pools<Self>) -> impl Future<Output = Result<(), ToolError>> + Send;

    /// Shuts other transactions out of the keys with these numbers, or gives a number that is busy.
    fn try_lock_keys(
        transaction: &mut Link<Self>,
        keys: &[u64],
    ) -> impl Future<Output = Result<Option<u64>, ToolError>> + Send;

    /// Takes a lock that other processes see.
    fn lock(
        &self,
        name: u64,
        kept: Kept,
    ) -> impl Future<Output = Result<Self::Lock, ToolError>> + Send;

    /// The place of a lock that is no longer held, if there is one.
    fn first_lost(
        transaction: &mut Link<Self>,
        locks: &[&Self::Lock],
    ) -> impl Future<Output = Result<Option<usize>, ToolError>> + Send;

    /// Runs a plan and stores its changes. Unless a dialect knows better, each has a transaction of
    /// its own.
    fn transact(
        store: &SqlStore<Self>,
        keys: Vec<Key>,
        plan: Plan,
        fences: Fences<Self>,
    ) -> Reply<'_, ()> {
        let (sweeps, queues) = (store.sweep.is_due(), store.key_queues.clone());
        store.write(move |pools| async move {
            if sweeps {
                queries::clear_expired::<Self>(&mut pools.writers.acquire().await?.connection)
                    .await?;
            }
            transaction::run(&pools, &queues, &keys, plan, &fences).await
        })
    }

    /// Runs [`MATCH_TERMS`](Self::MATCH_TERMS) on the JSON array `words`.
    fn match_terms<'a>(
        link: &'a mut Link<Self>,
        words: &'a str,
    ) -> Reply<'a, Vec<<Self::Database as Database>::Row>> {
        Self::Database::fetch(link, Self::MATCH_TERMS, vec![Bound::Text(words)])
    }

    /// The file, for a database that is one.
    fn path(&self) -> Option<&Path> {
        None
    }
}

pub(in crate::store) struct SqlStore<D: Dialect> {
    dialect: D,
    /// Read-locked by all work in flight, so that closing waits for it.
    pools: Arc<RwLock<OnceCell<Pools<D>>>>,
    key_queues: Queues,
    sweep: Periodic,
}

/// Keeps the database open.
type InUse<D> = OwnedRwLockReadGuard<OnceCell<Pools<D>>, Pools<D>>;

impl<D: Dialect> SqlStore<D> {
    fn new(dialect: D) -> Self {
        Self {
            dialect,
            pools: Arc::default(),
            key_queues: Queues::default(),
            sweep: Periodic::default(),
        }
    }

    async fn open(&self) -> Result<InUse<D>, ToolError> {
        let cell = self.pools.clone().read_owned().await;
        let pools = cell.get_or_try_init(|| self.dialect.connect()).await?;
        D::check(&pools.files)?;
        OwnedRwLockReadGuard::try_map(cell, OnceCell::get)
            .map_err(|_| failure("the store is closed"))
    }

    fn read<'a, T, F>(&'a self, work: impl FnOnce(InUse<D>) -> F + Send + 'a) -> Reply<'a, T>
    where
        T: 'a,
        F: Future<Output = Result<T, ToolError>> + Send + 'a,
    {
        Box::pin(within_timeout(
            async move { work(self.open().await?).await },
        ))
    }

    /// Runs a write in a task of its own, so that a caller who gives up cannot cut it short.
    fn write<T, F>(&self, work: impl FnOnce(Arc<InUse<D>>) -> F + Send + 'static) -> Reply<'_, T>
    where
        T: Send + 'static,
        F: Future<Output = Result<T, ToolError>> + Send + 'static,
    {
        Box::pin(within_timeout(async move {
            let pools = Arc::new(self.open().await?);
            let task = tokio::spawn(within_timeout(async move {
                let outcome = work(pools.clone()).await?;
                D::check(&pools.files)?;
                Ok(outcome)
            }));
            task.await
                .map_err(|error| failure("a write to the store was cut off").with_source(error))?
        }))
    }
}

impl<D: Dialect> Backend for SqlStore<D> {
    fn is_durable(&self) -> bool {
        true
    }

    fn path(&self) -> Option<&Path> {
        self.dialect.path()
    }

    fn get<'a>(&'a self, key: &'a Key) -> Reply<'a, Option<Vec<u8>>> {
        self.read(move |pools| async move {
            queries::get::<D>(&mut pools.readers.acquire().await?.connection, key).await
        })
    }

    fn list<'a>(&'a self, filter: &'a Filter) -> Reply<'a, Vec<Entry>> {
        self.read(move |pools| async move {
            queries::list::<D>(&mut pools.readers.acquire().await?.connection, filter).await
        })
    }

    fn transact(&self, keys: Vec<Key>, plan: Plan) -> Reply<'_, ()> {
        self.transact_fenced(keys, plan, Vec::new())
    }

    fn transact_fenced(
        &self,
        keys: Vec<Key>,
        plan: Plan,
        fences: Vec<Arc<dyn Fence>>,
    ) -> Reply<'_, ()> {
        D::transact(self, keys, plan, Fences::new(fences))
    }

    fn delete<'a>(&'a self, filter: &'a Filter) -> Reply<'a, u64> {
        let filter = filter.clone();
        self.write(|pools| async move {
            queries::delete::<D>(&mut pools.writers.acquire().await?.connection, &filter).await
        })
    }

    fn clear_expired(&self) -> Reply<'_, u64> {
        self.write(|pools| async move {
            queries::clear_expired::<D>(&mut pools.writers.acquire().await?.connection).await
        })
    }

    fn matches<'a>(&'a self, owner: &'a Owner, terms: &'a [String]) -> Reply<'a, Vec<Vec<u64>>> {
        self.read(move |pools| async move {
            let link = &mut pools.readers.acquire().await?.connection;
            queries::matches::<D>(link, owner, terms).await
        })
    }

    fn get_by_ids<'a>(&'a self, owner: &'a Owner, numbers: &'a [u64]) -> Reply<'a, Vec<Vec<u8>>> {
        self.read(move |pools| async move {
            let link = &mut pools.readers.acquire().await?.connection;
            queries::get_by_ids::<D>(link, owner, numbers).await
        })
    }

    fn lock(&self, name: String) -> Reply<'_, Held> {
        Box::pin(async move { Ok(self.lock_fenced(name).await?.0) })
    }

    fn lock_fenced(&self, name: String) -> Reply<'_, (Held, Option<Arc<dyn Fence>>)> {
        Box::pin(async move {
            within_timeout(self.open()).await?;
            let (report, kept) = watch::channel(false);
            let held = Arc::new(self.dialect.lock(digest(&[&name]), report).await?);
            let lock = Arc::downgrade(&held);
            let fence: Arc<dyn Fence> = Arc::new(Tenure::<D> { name, lock, kept });
            Ok((Box::new(held) as Held, Some(fence)))
        })
    }

    fn close(&self) -> Reply<'_, ()> {
        Box::pin(within_timeout(async move {
            let mut cell = self.pools.write().await;
            match cell.take() {
                Some(pools) => D::close(pools).await,
                None => Ok(()),
            }
        }))
    }
}

/// The growing pauses between attempts at something that another process holds.
fn pauses() -> ExponentialBackoff {
    ExponentialBuilder::new()
        .with_min_delay(Duration::from_millis(1))
        .with_max_delay(Duration::from_millis(32))
        .without_max_times()
        .build()
}

async fn within_timeout<T>(
    work: impl Future<Output = Result<T, ToolError>>,
) -> Result<T, ToolError> {
    tokio::time::timeout(DATABASE_TIMEOUT, work).await.unwrap_or_else(|_| {
        Err(failure(format!("the store's database did not answer within {DATABASE_TIMEOUT:?}; a write may or may not have been stored")))
    })
}

/// A hash of `parts` that is the same in every process. It is part of the stored format.
fn digest(parts: &[&str]) -> u64 {
    crate::digest::short(&[&parts.join("\0"), "\0"])
}
