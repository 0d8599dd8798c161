//! Reads and writes many records with one statement, since each costs a trip to another thread.

use serde_json::json;
use sqlx::{Executor, Sqlite, SqliteConnection};

use super::SqliteFile;
use crate::error::ToolError;
use crate::store::sql::driver::{Bound, Driver, explain};
use crate::store::sql::queries::{self, integer, parts};
use crate::store::{Change, Key, now};

/// The longest value that is batched. This bounds the memory that a batch takes.
pub(super) const SMALL_BYTES: usize = 64 << 10;
const MOST_ROWS: usize = 256;

/// What is stored under a key.
#[derive(Clone)]
pub(super) enum Found {
    Nothing,
    Small(Vec<u8>),
    /// A value that was left unread.
    Large,
}

/// What is stored under each of `keys`, in their order.
pub(super) async fn read(
    link: &mut SqliteConnection,
    keys: &[&Key],
) -> Result<Vec<Found>, ToolError> {
    let sql = "SELECT wanted.key, length(record.value), iif(length(record.value) <= $3, record.value, x'') \
        FROM json_each($1) AS wanted CROSS JOIN tool_runtime_records AS record \
        WHERE app_id = wanted.value ->> 0 AND user_id = wanted.value ->> 1 AND session_id = wanted.value ->> 2 \
        AND kind = wanted.value ->> 3 AND name = wanted.value ->> 4 AND (expires IS NULL OR expires > $2)";
    let wanted = json!(Vec::from_iter(keys.iter().map(|key| parts(key)))).to_string();
    let values = vec![
        Bound::Text(&wanted),
        integer(now()),
        integer(SMALL_BYTES as u64),
    ];
    let mut found = vec![Found::Nothing; keys.len()];
    for row in Sqlite::fetch(link, sql, values).await? {
        found[Sqlite::count(&row, 0)? as usize] = match Sqlite::count(&row, 1)? as usize {
            ..=SMALL_BYTES => Found::Small(Sqlite::bytes(&row, 2)?),
            _ => Found::Large,
        };
    }
    Ok(found)
}

/// Makes all of `changes` or none. After the inner error the transaction can go on, and after the
/// outer one it cannot.
pub(super) async fn write(
    link: &mut SqliteConnection,
    changes: &[&Change],
) -> Result<Result<(), ToolError>, ToolError> {
    // It is never released, since the commit does that.
    link.execute("SAVEPOINT batch").await.map_err(explain)?;
    let Err(error) = apply(link, changes).await else {
        return Ok(Ok(()));
    };
    match link.execute("ROLLBACK TO batch").await {
        Ok(_) => Ok(Err(error)),
        // Some errors, such as a full disk, end the whole transaction.
        Err(_) => Err(error),
    }
}

async fn apply(link: &mut SqliteConnection, changes: &[&Change]) -> Result<(), ToolError> {
    let mut puts = Puts::default();
    for &change in changes {
        match change {
            Change::Put {
                key,
                value,
                expires,
                terms,
            } if terms.is_empty() && value.len() <= SMALL_BYTES => {
                puts.add(key, *expires, value);
                if puts.rows.len() == MOST_ROWS {
                    puts.flush(link).await?;
                }
            }
            _ => {
                puts.flush(link).await?;
                queries::apply::<SqliteFile>(link, change.clone()).await?;
            }
        }
    }
    puts.flush(link).await
}

/// A key's parts, its expiry, and the start and length of its value.
type Row<'a> = (
    &'a str,
    &'a str,
    &'a str,
    &'a str,
    &'a str,
    Option<i64>,
    usize,
    usize,
);

/// Records to store. JSON cannot hold bytes, so their values lie end to end in one blob.
#[derive(Default)]
struct Puts<'a> {
    rows: Vec<Row<'a>>,
    values: Vec<u8>,
}

impl<'a> Puts<'a> {
    fn add(&mut self, key: &'a Key, expires: Option<u64>, value: &[u8]) {
        let [app, user, session, kind, name] = parts(key);
        let expires = expires.map(|time| i64::try_from(time).unwrap_or(i64::MAX));
        let start = self.values.len() + 1;
        self.rows
            .push((app, user, session, kind, name, expires, start, value.len()));
        self.values.extend_from_slice(value);
    }

    async fn flush(&mut self, link: &mut SqliteConnection) -> Result<(), ToolError> {
        let Self { rows, values } = std::mem::take(self);
        if rows.is_empty() {
            return Ok(());
        }
        // Any part of an empty blob is null. Without the `WHERE`, `ON` would be read as a join's.
        let sql = "INSERT INTO tool_runtime_records (app_id, user_id, session_id, kind, name, expires, value) \
            SELECT value ->> 0, value ->> 1, value ->> 2, value ->> 3, value ->> 4, value ->> 5, \
            coalesce(substr($2, value ->> 6, value ->> 7), x'') FROM json_each($1) WHERE true \
            ON CONFLICT (app_id, user_id, session_id, kind, name) \
            DO UPDATE SET expires = excluded.expires, value = excluded.value";
        let rows = json!(rows).to_string();
        Sqlite::fetch(link, sql, vec![Bound::Text(&rows), Bound::Bytes(values)]).await?;
        Ok(())
    }
}
