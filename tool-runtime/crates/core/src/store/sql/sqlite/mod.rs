//! The store in one SQLite file, which several processes on one machine may share.

mod batch;
mod files;
mod group;
mod locks;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{ConnectOptions, Sqlite, SqliteConnection};

use super::{
    DATABASE_TIMEOUT, Dialect, Fences, Kept, Lane, Pools, SqlStore, queries, within_timeout,
};
use crate::error::ToolError;
use crate::store::{Key, Plan, Reply, failure};
use files::OpenFiles;
use group::Groups;
use locks::FileLock;

const READERS: u32 = 4;
/// The write-ahead log and its index.
const LOG_SUFFIXES: [&str; 2] = ["-wal", "-shm"];

pub(in crate::store) struct SqliteFile {
    path: PathBuf,
    groups: Groups,
}

pub(in crate::store) fn store(path: PathBuf) -> SqlStore<SqliteFile> {
    // Pinned now, so that a later change of directory cannot move the store.
    SqlStore::new(SqliteFile {
        path: std::path::absolute(&path).unwrap_or(path),
        groups: Groups::default(),
    })
}

impl Dialect for SqliteFile {
    type Database = Sqlite;
    type Files = OpenFiles;
    type Lock = FileLock;

    const BEGIN: &str = "BEGIN IMMEDIATE";
    const MIGRATIONS: &[&[&str]] = &[&[
        "CREATE TABLE tool_runtime_records (
            number INTEGER PRIMARY KEY,
            app_id TEXT NOT NULL, user_id TEXT NOT NULL, session_id TEXT NOT NULL,
            kind TEXT NOT NULL, name TEXT NOT NULL, expires INTEGER, value BLOB NOT NULL,
            UNIQUE (app_id, user_id, session_id, kind, name)
        ) STRICT",
        "CREATE INDEX tool_runtime_expiry ON tool_runtime_records (expires) WHERE expires IS NOT NULL",
        "CREATE VIRTUAL TABLE tool_runtime_terms
            USING fts5(words, content = '', contentless_delete = 1, detail = none, tokenize = ascii)",
        "CREATE TRIGGER tool_runtime_forget AFTER DELETE ON tool_runtime_records WHEN old.kind = 'memory'
            BEGIN DELETE FROM tool_runtime_terms WHERE rowid = old.number; END",
    ]];
    // `BEGIN IMMEDIATE` already shuts out every other writer.
    const LOCK_FORMAT: Option<&str> = None;
    const INDEX_TERMS: &str = "INSERT INTO tool_runtime_terms (rowid, words) VALUES ($1, $2)";
    const MATCH_TERMS: &str = "SELECT coalesce(
            (SELECT group_concat(rowid) FROM tool_runtime_terms WHERE tool_runtime_terms MATCH word.value), ''
        ) FROM json_each($1) AS word";
    const IS_LISTED: &str = "number IN (SELECT value FROM json_each($1))";
    const CLEAR_EXPIRED: &str =
        "DELETE FROM tool_runtime_records WHERE expires <= $1 RETURNING number";

    async fn connect(&self) -> Result<Pools<Self>, ToolError> {
        // SQLite does not wait its turn when two processes switch a new file to WAL.
        let _setting_up = self.set_up().await.map_err(file_error)?;
        let options = SqliteConnectOptions::new()
            .filename(&self.path)
            .journal_mode(SqliteJournalMode::Wal)
            .synchronous(SqliteSynchronous::Full)
            // Savepoints would otherwise need a folder for temporary files.
            .pragma("temp_store", "MEMORY")
            .busy_timeout(DATABASE_TIMEOUT / 2)
            .disable_statement_logging();
        let lane = |size| {
            let pool = SqlitePoolOptions::new()
                .max_connections(size)
                .test_before_acquire(false);
            Lane::new(pool.connect_lazy_with(options.clone()))
        };
        let pools = Pools {
            files: OpenFiles::open(&options).await?,
            readers: lane(READERS),
            writers: lane(1),
        };
        queries::migrate::<Self>(&mut pools.writers.acquire().await?.connection).await?;
        Ok(pools)
    }

    fn check(files: &OpenFiles) -> Result<(), ToolError> {
        files.check()
    }

    async fn close(mut pools: Pools<Self>) -> Result<(), ToolError> {
        pools.readers.pool.close().await;
        pools.writers.pool.close().await;
        pools.files.close().await
    }

    async fn try_lock_keys(_: &mut SqliteConnection, _: &[u64]) -> Result<Option<u64>, ToolError> {
        Ok(None)
    }

    async fn lock(&self, name: u64, kept: Kept) -> Result<FileLock, ToolError> {
        let (gate, name) = (format!("{name:016x}.gate"), format!("{name:016x}"));
        // Whoever holds the gate is next, so a busy process cannot starve the others.
        let _gate = FileLock::take(&self.path, &gate)
            .await
            .map_err(file_error)?;
        let mut lock = FileLock::take(&self.path, &name)
            .await
            .map_err(file_error)?;
        lock.kept = Some(kept);
        Ok(lock)
    }

    async fn first_lost(
        _: &mut SqliteConnection,
        locks: &[&FileLock],
    ) -> Result<Option<usize>, ToolError> {
        Ok(locks.iter().position(|lock| lock.is_lost()))
    }

    fn transact(
        store: &SqlStore<Self>,
        keys: Vec<Key>,
        plan: Plan,
        fences: Fences<Self>,
    ) -> Reply<'_, ()> {
        Box::pin(within_timeout(group::submit(store, keys, plan, fences)))
    }

    fn path(&self) -> Option<&Path> {
        Some(&self.path)
    }
}

impl SqliteFile {
    async fn set_up(&self) -> io::Result<FileLock> {
        self.path.parent().map(fs::create_dir_all).transpose()?;
        let mut new_file = File::options();
        // SQLite gives its other files the same permissions.
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut new_file, 0o600);
        // Closing a file drops this process's SQLite locks on it, so none may be taken meanwhile.
        static CREATING: std::sync::Mutex<()> = std::sync::Mutex::new(());
        let created = {
            let _alone = crate::sync::locked(&CREATING);
            new_file
                .write(true)
                .create_new(true)
                .open(&self.path)
                .map(drop)
        };
        unless(io::ErrorKind::AlreadyExists, created)?;
        let setting_up = FileLock::take(&self.path, "setup").await?;
        // A log beside an empty file is a deleted database's, and a process may still be using it.
        if self.path.metadata()?.len() == 0 {
            for suffix in LOG_SUFFIXES {
                let removed = fs::remove_file(beside(&self.path, suffix)?);
                unless(io::ErrorKind::NotFound, removed)?;
            }
        }
        Ok(setting_up)
    }
}

/// Fails as `outcome` does, unless its error is the harmless one.
fn unless(harmless: io::ErrorKind, outcome: io::Result<()>) -> io::Result<()> {
    match outcome {
        Err(error) if error.kind() == harmless => Ok(()),
        outcome => outcome,
    }
}

/// The database's name with `suffix`, which is the same by whatever link a process reaches it.
fn beside(database: &Path, suffix: &str) -> io::Result<PathBuf> {
    let mut path = database.canonicalize()?.into_os_string();
    path.push(suffix);
    Ok(path.into())
}

fn file_error(error: io::Error) -> ToolError {
    failure(format!("the store's file cannot be used: {error}")).with_source(error)
}
