//! The store in one SQLite file, which several processes on one machine may share.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{ConnectOptions, Sqlite};

use super::{Dialect, Lane, PATIENCE, Pools, SqlStore, queries};
use crate::error::ToolError;
use crate::store::{Held, failure};

const READERS: u32 = 4;
const LONGEST_LOCK_POLL: Duration = Duration::from_millis(16);

pub(in crate::store) struct SqliteFile(PathBuf);

pub(in crate::store) fn store(path: PathBuf) -> SqlStore<SqliteFile> {
    // Pinned now, so that a later change of directory cannot move the store.
    SqlStore::new(SqliteFile(std::path::absolute(&path).unwrap_or(path)))
}

impl Dialect for SqliteFile {
    type Database = Sqlite;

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
    const LOCK_KEYS: Option<&str> = None;
    const INDEX_TERMS: &str = "INSERT INTO tool_runtime_terms (rowid, words) VALUES ($1, $2)";
    const MATCH_TERMS: &str = "SELECT coalesce(
            (SELECT group_concat(rowid) FROM tool_runtime_terms WHERE tool_runtime_terms MATCH word.value), ''
        ) FROM json_each($1) AS word";
    const LISTED_NUMBERS: &str = "SELECT value FROM json_each($1)";
    const CLEAR_EXPIRED: &str =
        "DELETE FROM tool_runtime_records WHERE expires <= $1 RETURNING number";

    async fn connect(&self) -> Result<Pools<Sqlite>, ToolError> {
        // SQLite does not wait its turn when two processes switch a new file to WAL.
        let _setting_up = self.set_up().await.map_err(file_error)?;
        let options = SqliteConnectOptions::new()
            .filename(&self.0)
            .journal_mode(SqliteJournalMode::Wal)
            .synchronous(SqliteSynchronous::Full)
            .busy_timeout(PATIENCE / 2)
            .disable_statement_logging();
        let lane = |size| {
            let pool = SqlitePoolOptions::new()
                .max_connections(size)
                .test_before_acquire(false);
            Lane::new(pool.connect_lazy_with(options.clone()))
        };
        let pools = Pools {
            readers: lane(READERS),
            writers: lane(1),
        };
        queries::migrate::<Self>(&mut pools.writers.acquire().await?.connection).await?;
        Ok(pools)
    }

    async fn lock(&self, name: u64) -> Result<Held, ToolError> {
        // Whoever holds the gate is next, so a busy process cannot starve the others.
        let _gate = self
            .lock_file(&format!("{name:016x}.gate"))
            .await
            .map_err(file_error)?;
        Ok(Box::new(
            self.lock_file(&format!("{name:016x}"))
                .await
                .map_err(file_error)?,
        ))
    }

    fn path(&self) -> Option<&Path> {
        Some(&self.0)
    }
}

impl SqliteFile {
    async fn set_up(&self) -> io::Result<FileLock> {
        self.0.parent().map(fs::create_dir_all).transpose()?;
        let mut new_file = File::options();
        // SQLite gives its other files the same permissions.
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut new_file, 0o600);
        // Closing a file drops this process's SQLite locks on it, so none may be taken meanwhile.
        static CREATING: std::sync::Mutex<()> = std::sync::Mutex::new(());
        let created = {
            let _alone = crate::store::locked(&CREATING);
            new_file
                .write(true)
                .create_new(true)
                .open(&self.0)
                .map(drop)
        };
        match created {
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
            _ => self.lock_file("setup").await,
        }
    }

    async fn lock_file(&self, name: &str) -> io::Result<FileLock> {
        // Processes that reach the file by different links must still meet in one folder.
        let mut folder = self.0.canonicalize()?.into_os_string();
        folder.push("-locks");
        fs::create_dir_all(&folder)?;
        let path = Path::new(&folder).join(name);
        // Polled, because a thread that blocks on a file lock cannot be cancelled.
        let mut pause = Duration::from_millis(1);
        loop {
            let file = File::options().append(true).create(true).open(&path)?;
            match file.try_lock() {
                Ok(()) if is_linked(&file)? => return Ok(FileLock { path, _file: file }),
                Ok(()) | Err(TryLockError::WouldBlock) => tokio::time::sleep(pause).await,
                Err(TryLockError::Error(error)) => return Err(error),
            }
            pause = (pause * 2).min(LONGEST_LOCK_POLL);
        }
    }
}

/// The operating system releases it when the file is closed, however the process ends.
struct FileLock {
    path: PathBuf,
    _file: File,
}

impl Drop for FileLock {
    fn drop(&mut self) {
        // Removed while still held, so that lock files do not pile up. One left behind is harmless.
        if cfg!(unix) {
            let _ = fs::remove_file(&self.path);
        }
    }
}

/// False when the last holder removed the file after we opened it.
#[cfg(unix)]
fn is_linked(file: &File) -> io::Result<bool> {
    Ok(std::os::unix::fs::MetadataExt::nlink(&file.metadata()?) > 0)
}

#[cfg(not(unix))]
fn is_linked(_: &File) -> io::Result<bool> {
    Ok(true)
}

fn file_error(error: io::Error) -> ToolError {
    failure(format!("the store's file cannot be used: {error}")).with_source(error)
}
