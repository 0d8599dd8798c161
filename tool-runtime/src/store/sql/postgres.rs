//! The store in PostgreSQL, which any number of replicas may share.

use std::error::Error;
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{ConnectOptions, Executor, Postgres};

use super::driver::{Bound, Driver, explain};
use super::{Dialect, Lane, Pools, SqlStore, patiently, queries};
use crate::error::ToolError;
use crate::store::{Held, failure};

const READERS: u32 = 4;
const WRITERS: u32 = 8;
const LOCKS: u32 = 16;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// The planner cannot see a search's terms and guesses that many rows match. It would then read
/// every user's memories in place of the index, and compile the query each time.
const PREPARE_PLANNER: &str = "SET enable_seqscan = off; SET jit = off";

/// A lock lives in a transaction, which ends with its connection. Keepalives
/// end it when the holder's machine vanishes, and the timeout ends a wait that was abandoned.
const PREPARE_TO_LOCK: &str = "SELECT set_config('lock_timeout', '5s', true),
    set_config('idle_in_transaction_session_timeout', '0', true),
    set_config('tcp_keepalives_idle', '10', true),
    set_config('tcp_keepalives_interval', '2', true),
    set_config('tcp_keepalives_count', '5', true)";
const LOCK_NOT_AVAILABLE: &str = "55P03";

pub(in crate::store) struct Server {
    options: PgConnectOptions,
    /// Apart from the others, so that holders of locks can always read and write.
    locks: OnceLock<Lane<Postgres>>,
}

pub(in crate::store) fn store(url: &str) -> Result<SqlStore<Server>, ToolError> {
    let options: PgConnectOptions = url
        .parse()
        .map_err(|error| failure("the store's PostgreSQL URL cannot be read").with_source(error))?;
    Ok(SqlStore::new(Server {
        options: options.disable_statement_logging(),
        locks: OnceLock::new(),
    }))
}

impl Server {
    fn lane(&self, size: u32) -> Lane<Postgres> {
        let pool = PgPoolOptions::new()
            .max_connections(size)
            .acquire_timeout(CONNECT_TIMEOUT)
            .after_connect(|link, _| {
                Box::pin(async { link.execute(PREPARE_PLANNER).await.map(drop) })
            });
        Lane::new(pool.connect_lazy_with(self.options.clone()))
    }
}

impl Dialect for Server {
    type Database = Postgres;

    // Each statement must see what was committed while it waited for its locks.
    const BEGIN: &str = "BEGIN ISOLATION LEVEL READ COMMITTED";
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
    // Advisory locks also cover keys that have no row yet. The first number is "tool" in ASCII.
    const LOCK_KEYS: Option<&str> = Some(
        "SELECT pg_advisory_xact_lock(1953460076, listed::int) FROM json_array_elements_text($1::json) AS listed",
    );
    const INDEX_TERMS: &str =
        "INSERT INTO tool_runtime_terms (number, words) VALUES ($1, $2::tsvector)";
    const MATCH_TERMS: &str = "SELECT coalesce(
            (SELECT string_agg(number::text, ',') FROM tool_runtime_terms WHERE words @@ word::tsquery), ''
        ) FROM json_array_elements_text($1::json) AS word";
    const LISTED_NUMBERS: &str = "SELECT json_array_elements_text($1::json)::bigint";
    // Skipping what others hold keeps replicas that clear at the same moment from deadlocking.
    const CLEAR_EXPIRED: &str = "DELETE FROM tool_runtime_records WHERE number = ANY (ARRAY(
            SELECT number FROM tool_runtime_records WHERE expires <= $1 FOR UPDATE SKIP LOCKED
        )) RETURNING number";

    async fn connect(&self) -> Result<Pools<Postgres>, ToolError> {
        let pools = Pools {
            readers: self.lane(READERS),
            writers: self.lane(WRITERS),
        };
        queries::migrate::<Self>(&mut pools.writers.acquire().await?.connection).await?;
        Ok(pools)
    }

    async fn lock(&self, name: u64) -> Result<Held, ToolError> {
        let lane = self.locks.get_or_init(|| self.lane(LOCKS));
        let slot = lane.slot().await?;
        loop {
            let attempt = patiently(async {
                let mut transaction = lane.pool.begin_with(Self::BEGIN).await.map_err(explain)?;
                Postgres::fetch(&mut transaction, PREPARE_TO_LOCK, Vec::new()).await?;
                let name = vec![Bound::Integer(Some(name.cast_signed()))];
                Postgres::fetch(&mut transaction, "SELECT pg_advisory_xact_lock($1)", name).await?;
                Ok(transaction)
            });
            match attempt.await {
                Ok(transaction) => return Ok(Box::new((Mutex::new(transaction), slot))),
                Err(error) if is_lock_timeout(&error) => {}
                Err(error) => return Err(error),
            }
        }
    }
}

fn is_lock_timeout(error: &ToolError) -> bool {
    let cause = error
        .source()
        .and_then(|source| source.downcast_ref::<sqlx::Error>()?.as_database_error());
    cause
        .and_then(|cause| cause.code())
        .is_some_and(|code| code == LOCK_NOT_AVAILABLE)
}
