//! The connections of an open database.

use sqlx::Pool;
use sqlx::pool::PoolConnection;
use tokio::sync::{Semaphore, SemaphorePermit};

use super::Dialect;
use super::driver::{Driver, explain};
use crate::error::ToolError;
use crate::store::failure;

pub(in crate::store) struct Pools<D: Dialect> {
    pub(super) readers: Lane<D::Database>,
    pub(super) writers: Lane<D::Database>,
    pub(super) files: D::Files,
}

/// A pool with its own queue, so that the pool's timeout only ever means an unreachable database.
pub(super) struct Lane<D: Driver> {
    pub(super) pool: Pool<D>,
    slots: Semaphore,
}

pub(super) struct Lease<'a, D: Driver> {
    pub(super) connection: PoolConnection<D>,
    _slot: SemaphorePermit<'a>,
}

impl<D: Driver> Lane<D> {
    pub(super) fn new(pool: Pool<D>) -> Self {
        Self {
            slots: Semaphore::new(pool.options().get_max_connections() as usize),
            pool,
        }
    }

    pub(super) async fn acquire(&self) -> Result<Lease<'_, D>, ToolError> {
        let slot = self.slots.acquire().await;
        Ok(Lease {
            _slot: slot.map_err(|_| failure("the store is closed"))?,
            connection: self.pool.acquire().await.map_err(explain)?,
        })
    }
}
