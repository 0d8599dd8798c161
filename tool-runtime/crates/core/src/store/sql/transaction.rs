//! Runs a plan once its keys are free.

use sqlx::{Connection, SqlStr, Transaction};

use super::driver::explain;
use super::fence::Fences;
use super::{Dialect, Link, Pools, pauses, queries};
use crate::error::ToolError;
use crate::store::{Key, Plan, Queues};

pub(super) async fn begin<'a, D: Dialect>(
    link: &'a mut Link<D>,
    statement: &'static str,
) -> Result<Transaction<'a, D::Database>, ToolError> {
    let begun = link.begin_with(SqlStr::from_static(statement));
    begun.await.map_err(explain)
}

/// While a key is busy, this holds no connection and no other key, so only that key's writers wait.
/// They form a queue, and the first of them asks the database again.
pub(super) async fn run<D: Dialect>(
    pools: &Pools<D>,
    queues: &Queues,
    keys: &[Key],
    plan: Plan,
    fences: &Fences<D>,
) -> Result<(), ToolError> {
    fences.check_released().await?;
    let numbers = Vec::from_iter(keys.iter().map(queries::key_number));
    // Keys sort from the widest scope down, so the first is the likeliest to be busy.
    let join = |number: u64| (number, queues.join(number.to_string()));
    let mut queue = numbers.first().copied().map(join);
    let mut backoff = pauses();
    loop {
        if let Some((_, turn)) = &queue {
            turn.wait().await;
        }
        let mut lease = pools.writers.acquire().await?;
        let mut transaction = begin::<D>(&mut lease.connection, D::BEGIN).await?;
        let Some(busy) = D::try_lock_keys(&mut transaction, &numbers).await? else {
            fences.check_held(&mut transaction).await?;
            return commit::<D>(transaction, keys, plan).await;
        };
        transaction.rollback().await.map_err(explain)?;
        drop(lease);
        if queue.as_ref().is_none_or(|(awaited, _)| *awaited != busy) {
            queue = Some(join(busy));
        }
        tokio::time::sleep(backoff.next().unwrap_or_default()).await;
    }
}

async fn commit<D: Dialect>(
    mut transaction: Transaction<'_, D::Database>,
    keys: &[Key],
    plan: Plan,
) -> Result<(), ToolError> {
    let mut found = Vec::with_capacity(keys.len());
    for key in keys {
        found.push(queries::get::<D>(&mut transaction, key).await?);
    }
    for change in plan(found)? {
        queries::apply::<D>(&mut transaction, change).await?;
    }
    transaction.commit().await.map_err(in_doubt)
}

/// Explains a failure of the commit itself.
pub(super) fn in_doubt(error: sqlx::Error) -> ToolError {
    let error = explain(error);
    let message = format!("{error}; the write may or may not have been stored");
    error.with_message(message)
}
