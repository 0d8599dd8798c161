//! Shuts other transactions out of a transaction's keys.
//!
//! These are advisory locks, which also cover keys that have no row yet. A key has a lock of its own
//! and belongs to one of 1,024 groups. A small transaction takes its keys' locks and shares their
//! groups. A large one takes whole groups, which bounds its use of the server's lock table.

use std::collections::BTreeSet;
use std::error::Error;

use sqlx::{Executor, PgConnection, Postgres};

use super::select;
use crate::error::ToolError;
use crate::store::sql::driver::{Driver, explain};

const GROUPS: u64 = 1024;
const MOST_SINGLE_KEYS: usize = 512;

// A group's first number is "tool" in ASCII. The format's lock comes after the last group.
pub(super) const LOCK_FORMAT: &str = "SELECT pg_advisory_xact_lock(1953460076, 1024)";
const LOCK_GROUPS: &str = "SELECT pg_advisory_xact_lock(1953460076, listed::int)
    FROM json_array_elements_text($1::json) AS listed";
const FIRST_BUSY_KEY: &str =
    "SELECT listed::bigint FROM json_array_elements_text($1::json) AS listed
    WHERE NOT (pg_try_advisory_xact_lock_shared(1953460076, (listed::bigint & 1023)::int)
        AND pg_try_advisory_xact_lock(listed::bigint))
    LIMIT 1";
const LOCK_NOT_AVAILABLE: &str = "55P03";

pub(super) async fn try_lock(
    transaction: &mut PgConnection,
    keys: &[u64],
) -> Result<Option<u64>, ToolError> {
    if keys.len() <= MOST_SINGLE_KEYS {
        let rows = select(transaction, FIRST_BUSY_KEY, keys.iter().copied()).await?;
        return rows.first().map(|row| Postgres::count(row, 0)).transpose();
    }
    // So many groups are never all free at once, so it queues briefly for each, in ascending order.
    let groups = BTreeSet::from_iter(keys.iter().map(|key| key % GROUPS));
    let (brief, usual) = (
        "SET LOCAL lock_timeout = '100ms'",
        "SET LOCAL lock_timeout TO DEFAULT",
    );
    transaction.execute(brief).await.map_err(explain)?;
    match select(transaction, LOCK_GROUPS, groups).await {
        Err(error) if is_lock_timeout(&error) => return Ok(Some(GROUPS)),
        locked => locked?,
    };
    transaction.execute(usual).await.map_err(explain)?;
    Ok(None)
}

fn is_lock_timeout(error: &ToolError) -> bool {
    let cause = error
        .source()
        .and_then(|source| source.downcast_ref::<sqlx::Error>()?.as_database_error());
    cause
        .and_then(|cause| cause.code())
        .is_some_and(|code| code == LOCK_NOT_AVAILABLE)
}
