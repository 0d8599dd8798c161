//! A backend on SQL: everything that SQLite and PostgreSQL agree on.

mod driver;
#[cfg(feature = "postgres")]
pub(super) mod postgres;
mod queries;
#[cfg(feature = "sqlite")]
pub(super) mod sqlite;

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use sha2::{Digest, Sha256};
use sqlx::pool::PoolConnection;
use sqlx::{Connection, Pool, SqlStr};
use tokio::runtime::Handle;
use tokio::sync::{OnceCell, OwnedSemaphorePermit, RwLock, Semaphore};

use super::{Backend, Entry, Filter, Held, Key, Owner, Plan, Reply, SWEEP_INTERVAL, failure, now};
use crate::error::ToolError;
use driver::{Driver, explain};

/// How long one piece of work may wait for the database.
const PATIENCE: Duration = Duration::from_secs(45);

/// What differs between the databases.
pub(in crate::store) trait Dialect: Send + Sync + Sized + 'static {
    type Database: Driver;

    /// Starts a transaction that will write.
    const BEGIN: &str;
    /// Step `n` takes the stored format from version `n` to `n + 1`.
    const MIGRATIONS: &[&[&str]];
    /// Shuts other transactions out of the lock numbers in the JSON array `$1`, in their order.
    const LOCK_KEYS: Option<&str>;
    /// Indexes record `$1` under the space-separated words `$2`.
    const INDEX_TERMS: &str;
    /// One row for each word of the JSON array `$1`: its records' numbers, joined by commas.
    const MATCH_TERMS: &str;
    /// Selects the numbers in the JSON array `$1`.
    const LISTED_NUMBERS: &str;
    /// Deletes what expired by `$1`, with a row for each record.
    const CLEAR_EXPIRED: &str;

    /// Connects, and brings the format up to date with [`queries::migrate`].
    fn connect(&self) -> impl Future<Output = Result<Pools<Self::Database>, ToolError>> + Send;

    /// Takes a lock that other processes see.
    fn lock(&self, name: u64) -> impl Future<Output = Result<Held, ToolError>> + Send;

    /// The file, for a database that is one.
    fn path(&self) -> Option<&Path> {
        None
    }
}

pub(in crate::store) struct Pools<D: Driver> {
    readers: Lane<D>,
    writers: Lane<D>,
}

/// A pool with its own queue, so that the pool's timeout only ever means an unreachable database.
struct Lane<D: Driver> {
    pool: Pool<D>,
    slots: Arc<Semaphore>,
}

struct Lease<D: Driver> {
    connection: PoolConnection<D>,
    _slot: OwnedSemaphorePermit,
}

impl<D: Driver> Lane<D> {
    fn new(pool: Pool<D>) -> Self {
        Self {
            slots: Arc::new(Semaphore::new(pool.options().get_max_connections() as usize)),
            pool,
        }
    }

    async fn slot(&self) -> Result<OwnedSemaphorePermit, ToolError> {
        self.slots
            .clone()
            .acquire_owned()
            .await
            .map_err(|_| failure("the store is closed"))
    }

    async fn acquire(&self) -> Result<Lease<D>, ToolError> {
        let slot = self.slot().await?;
        Ok(Lease {
            connection: self.pool.acquire().await.map_err(explain)?,
            _slot: slot,
        })
    }
}

pub(in crate::store) struct SqlStore<D: Dialect>(Arc<Shared<D>>);

struct Shared<D: Dialect> {
    dialect: D,
    pools: OnceCell<Pools<D::Database>>,
    /// Read-locked by every write in flight.
    writing: Arc<RwLock<()>>,
    next_sweep: AtomicU64,
}

impl<D: Dialect> SqlStore<D> {
    fn new(dialect: D) -> Self {
        Self(Arc::new(Shared {
            dialect,
            pools: OnceCell::new(),
            writing: Arc::default(),
            next_sweep: AtomicU64::new(0),
        }))
    }

    /// Runs a write in a task of its own, so that a caller who gives up cannot cut it short.
    fn write<T, F>(&self, work: impl FnOnce(Arc<Shared<D>>) -> F + Send + 'static) -> Reply<'_, T>
    where
        T: Send + 'static,
        F: Future<Output = Result<T, ToolError>> + Send + 'static,
    {
        Box::pin(async move {
            let in_flight = self.0.writing.clone().read_owned().await;
            let work = patiently(work(self.0.clone()));
            let task = tokio::spawn(async move {
                let _in_flight = in_flight;
                work.await
            });
            task.await
                .map_err(|error| failure("a write to the store was cut off").with_source(error))?
        })
    }
}

impl<D: Dialect> Shared<D> {
    async fn pools(&self) -> Result<&Pools<D::Database>, ToolError> {
        self.pools.get_or_try_init(|| self.dialect.connect()).await
    }

    async fn reader(&self) -> Result<Lease<D::Database>, ToolError> {
        self.pools().await?.readers.acquire().await
    }

    async fn writer(&self) -> Result<Lease<D::Database>, ToolError> {
        self.pools().await?.writers.acquire().await
    }

    async fn transact(&self, keys: Vec<Key>, plan: Plan) -> Result<(), ToolError> {
        let mut lease = self.writer().await?;
        if self
            .next_sweep
            .fetch_update(Relaxed, Relaxed, |due| {
                (now() >= due).then(|| now() + SWEEP_INTERVAL)
            })
            .is_ok()
        {
            queries::clear_expired::<D>(&mut lease.connection).await?;
        }
        let mut transaction = lease
            .connection
            .begin_with(SqlStr::from_static(D::BEGIN))
            .await
            .map_err(explain)?;
        queries::lock_keys::<D>(&mut transaction, &keys).await?;
        let mut found = Vec::with_capacity(keys.len());
        for key in &keys {
            found.push(queries::get::<D>(&mut transaction, key).await?);
        }
        for change in plan(found)? {
            queries::apply::<D>(&mut transaction, change).await?;
        }
        transaction.commit().await.map_err(|error| {
            let error = explain(error);
            let message = format!("{error}; the write may or may not have been stored");
            error.with_message(message)
        })?;
        // SQLite goes on writing to a file that has been deleted.
        if self.dialect.path().is_some_and(|file| !file.exists()) {
            return Err(failure(
                "the store's file has been deleted or moved, so the write is lost",
            ));
        }
        Ok(())
    }
}

impl<D: Dialect> Backend for SqlStore<D> {
    fn is_durable(&self) -> bool {
        true
    }

    fn path(&self) -> Option<&Path> {
        self.0.dialect.path()
    }

    fn get<'a>(&'a self, key: &'a Key) -> Reply<'a, Option<Vec<u8>>> {
        Box::pin(patiently(async move {
            queries::get::<D>(&mut self.0.reader().await?.connection, key).await
        }))
    }

    fn list<'a>(&'a self, filter: &'a Filter) -> Reply<'a, Vec<Entry>> {
        Box::pin(patiently(async move {
            queries::list::<D>(&mut self.0.reader().await?.connection, filter).await
        }))
    }

    fn transact(&self, keys: Vec<Key>, plan: Plan) -> Reply<'_, ()> {
        self.write(|shared| async move { shared.transact(keys, plan).await })
    }

    fn delete<'a>(&'a self, filter: &'a Filter) -> Reply<'a, u64> {
        let filter = filter.clone();
        self.write(|shared| async move {
            queries::delete::<D>(&mut shared.writer().await?.connection, &filter).await
        })
    }

    fn clear_expired(&self) -> Reply<'_, u64> {
        self.write(|shared| async move {
            queries::clear_expired::<D>(&mut shared.writer().await?.connection).await
        })
    }

    fn matches<'a>(&'a self, owner: &'a Owner, terms: &'a [String]) -> Reply<'a, Vec<Vec<u64>>> {
        Box::pin(patiently(async move {
            queries::matches::<D>(&mut self.0.reader().await?.connection, owner, terms).await
        }))
    }

    fn numbered<'a>(&'a self, owner: &'a Owner, numbers: &'a [u64]) -> Reply<'a, Vec<Vec<u8>>> {
        Box::pin(patiently(async move {
            queries::numbered::<D>(&mut self.0.reader().await?.connection, owner, numbers).await
        }))
    }

    fn lock(&self, name: String) -> Reply<'_, Held> {
        Box::pin(async move {
            patiently(self.0.pools()).await?;
            let held = Some(self.0.dialect.lock(digest(&[&name])).await?);
            Ok(Box::new(AfterWrites {
                held,
                writing: self.0.writing.clone(),
                runtime: Handle::current(),
            }) as Held)
        })
    }
}

/// Keeps a lock until the writes in flight have landed: a holder that was cut off may have left
/// one behind, and the next holder must see it.
struct AfterWrites {
    held: Option<Held>,
    writing: Arc<RwLock<()>>,
    runtime: Handle,
}

impl Drop for AfterWrites {
    fn drop(&mut self) {
        let (held, writing) = (self.held.take(), self.writing.clone());
        self.runtime.spawn(async move {
            drop(writing.write().await);
            drop(held);
        });
    }
}

async fn patiently<T>(work: impl Future<Output = Result<T, ToolError>>) -> Result<T, ToolError> {
    tokio::time::timeout(PATIENCE, work).await.unwrap_or_else(|_| {
        Err(failure(format!("the store's database did not answer within {PATIENCE:?}; a write may or may not have been stored")))
    })
}

/// A hash of `parts` that is the same in every process. It is part of the stored format.
fn digest(parts: &[&str]) -> u64 {
    let hash = parts
        .iter()
        .fold(Sha256::new(), |hash, part| {
            hash.chain_update(part).chain_update([0])
        })
        .finalize();
    hash.iter()
        .take(8)
        .fold(0, |number, &byte| number << 8 | u64::from(byte))
}
