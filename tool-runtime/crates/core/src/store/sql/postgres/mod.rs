//! The store in PostgreSQL, which any number of replicas may share.

mod keys;
mod locks;

use std::time::Duration;

use serde_json::json;
use sqlx::postgres::{PgConnectOptions, PgPoolOptions, PgRow};
use sqlx::{ConnectOptions, Connection, Executor, PgConnection, PgPool, Postgres};

use super::driver::{Bound, Driver, explain};
use super::{Dialect, Kept, Lane, Pools, SqlStore, queries, transaction};
use crate::error::ToolError;
use crate::store::{Reply, failure};
use locks::{AdvisoryLock, Locks};

const READERS: u32 = 4;
const WRITERS: u32 = 8;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// The pool pings a connection when it comes back. One that is taken again this soon needs no second ping.
const JUST_PINGED: Duration = Duration::from_millis(5);

pub(in crate::store) struct PostgresServer {
    options: PgConnectOptions,
    locks: Locks,
}

pub(in crate::store) fn store(url: &str) -> Result<SqlStore<PostgresServer>, ToolError> {
    let options: PgConnectOptions = url
        .parse()
        .map_err(|error| failure("the store's PostgreSQL URL cannot be read").with_source(error))?;
    Ok(SqlStore::new(PostgresServer {
        // PgBouncer refuses this start-up parameter, and nothing stored is a float.
        options: options.extra_float_digits(None).disable_statement_logging(),
        locks: Locks::default(),
    }))
}

impl PostgresServer {
    fn pool(&self, size: u32) -> PgPool {
        PgPoolOptions::new()
            .max_connections(size)
            .acquire_timeout(CONNECT_TIMEOUT)
            .test_before_acquire(false)
            .before_acquire(|link, state| {
                Box::pin(async move {
                    if state.idle_for > JUST_PINGED {
                        link.ping().await?;
                    }
                    Ok(true)
                })
            })
            .connect_lazy_with(self.options.clone())
    }
}

impl Dialect for PostgresServer {
    type Database = Postgres;
    type Files = ();
    type Lock = AdvisoryLock;

    // Each statement must see what was committed before it got its locks. The timeouts free the keys
    // of a replica that has frozen: the first between statements, the second in the middle of one.
    const BEGIN: &str = "BEGIN ISOLATION LEVEL READ COMMITTED;
        SET LOCAL enable_seqscan = off; SET LOCAL jit = off;
        SET LOCAL idle_in_transaction_session_timeout = '20s';
        SELECT set_config(CASE WHEN current_setting('transaction_timeout', true) IS NULL
            THEN 'tcp_user_timeout' ELSE 'transaction_timeout' END, '40s', true)";
    const MIGRATIONS: &[&[&str]] = &[&[
        r#"CREATE TABLE tool_runtime_records (
            number BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
            app_id TEXT COLLATE "C" NOT NULL, user_id TEXT COLLATE "C" NOT NULL, session_id TEXT COLLATE "C" NOT NULL,
            kind TEXT COLLATE "C" NOT NULL, name TEXT COLLATE "C" NOT NULL, expires BIGINT, value BYTEA NOT NULL,
            UNIQUE (app_id, user_id, session_id, kind, name)
        )"#,
        "CREATE INDEX tool_runtime_expiry ON tool_runtime_records (expires) WHERE expires IS NOT NULL",
        "CREATE TABLE tool_runtime_terms (
            number BIGINT PRIMARY KEY REFERENCES tool_runtime_records ON DELETE CASCADE,
            words TSVECTOR NOT NULL
        )",
        "CREATE INDEX tool_runtime_words ON tool_runtime_terms USING gin (words) WITH (fastupdate = off)",
    ]];
    const LOCK_FORMAT: Option<&str> = Some(keys::LOCK_FORMAT);
    const INDEX_TERMS: &str =
        "INSERT INTO tool_runtime_terms (number, words) VALUES ($1, $2::tsvector)";
    const MATCH_TERMS: &str = "SELECT coalesce(
            (SELECT string_agg(number::text, ',') FROM tool_runtime_terms WHERE words @@ word::tsquery), ''
        ) FROM json_array_elements_text($1::json) AS word";
    // The planner takes an array to be short, and so uses the index.
    const IS_LISTED: &str =
        "number = ANY (ARRAY(SELECT json_array_elements_text($1::json)::bigint))";
    // Skipping what others hold keeps replicas that clear at the same moment from deadlocking.
    const CLEAR_EXPIRED: &str = "DELETE FROM tool_runtime_records WHERE number = ANY (ARRAY(
            SELECT number FROM tool_runtime_records WHERE expires <= $1 FOR UPDATE SKIP LOCKED
        )) RETURNING number";

    async fn connect(&self) -> Result<Pools<Self>, ToolError> {
        let (readers, writers) = (Lane::new(self.pool(READERS)), Lane::new(self.pool(WRITERS)));
        {
            let (mut reader, mut writer) = (readers.acquire().await?, writers.acquire().await?);
            require_sessions([&mut reader.connection, &mut writer.connection]).await?;
            queries::migrate::<Self>(&mut writer.connection).await?;
        }
        Ok(Pools {
            readers,
            writers,
            files: (),
        })
    }

    fn check((): &()) -> Result<(), ToolError> {
        Ok(())
    }

    async fn close(_: Pools<Self>) -> Result<(), ToolError> {
        Ok(())
    }

    async fn try_lock_keys(
        transaction: &mut PgConnection,
        keys: &[u64],
    ) -> Result<Option<u64>, ToolError> {
        keys::try_lock(transaction, keys).await
    }

    async fn lock(&self, name: u64, kept: Kept) -> Result<AdvisoryLock, ToolError> {
        self.locks.take(name, kept, || self.pool(1)).await
    }

    async fn first_lost(
        transaction: &mut PgConnection,
        locks: &[&AdvisoryLock],
    ) -> Result<Option<usize>, ToolError> {
        locks::first_lost(transaction, locks).await
    }

    fn match_terms<'a>(link: &'a mut PgConnection, words: &'a str) -> Reply<'a, Vec<PgRow>> {
        // The planner cannot see a search's terms and guesses that many rows match. It would then read
        // every user's memories in place of the index, and compile the query each time.
        const BEGIN: &str = "BEGIN; SET LOCAL enable_seqscan = off; SET LOCAL jit = off";
        Box::pin(async move {
            let mut transaction = transaction::begin::<Self>(link, BEGIN).await?;
            Postgres::fetch(
                &mut transaction,
                Self::MATCH_TERMS,
                vec![Bound::Text(words)],
            )
            .await
        })
    }
}

/// Refuses a pooler that moves clients between sessions, where locks and prepared statements would
/// be left for strangers. No pooler says that it does, but two connections then share a server
/// process, or one changes its own. These queries leave nothing behind.
async fn require_sessions(links: [&mut PgConnection; 2]) -> Result<(), ToolError> {
    let mut processes = [None; 2];
    // Irregular, so that a pooler that goes round its servers cannot keep in step.
    for link in [0, 0, 1, 1, 0, 1, 0, 1] {
        let row = links[link].fetch_one("SELECT pg_backend_pid()::bigint");
        let process = Postgres::count(&row.await.map_err(explain)?, 0)?;
        if *processes[link].get_or_insert(process) != process || processes[0] == processes[1] {
            return Err(failure(
                "the store's database is behind a pooler in transaction or statement mode, where locks \
                 cannot work; connect directly, or set PgBouncer's `pool_mode = session` for this database",
            ));
        }
    }
    Ok(())
}

/// Runs `sql` with `numbers` as the JSON array `$1`.
async fn select(
    link: &mut PgConnection,
    sql: &str,
    numbers: impl IntoIterator<Item = u64>,
) -> Result<Vec<PgRow>, ToolError> {
    let numbers = json!(Vec::from_iter(numbers.into_iter().map(u64::cast_signed))).to_string();
    Postgres::fetch(link, sql, vec![Bound::Text(&numbers)]).await
}
