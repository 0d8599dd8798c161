//! Looks after a database's files while it is open.

use std::io;
use std::path::{Path, PathBuf};

use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{ConnectOptions, Connection, Executor, Sqlite, SqliteConnection};
use tokio::sync::Mutex;

use super::{LOG_SUFFIXES, beside, file_error};
use crate::error::ToolError;
use crate::store::failure;
use crate::store::sql::driver::{Driver, explain};
use crate::store::sql::pauses;

const CHECKPOINT_ATTEMPTS: u32 = 10;

/// The database and its log, as they were when opened.
pub(in crate::store) struct OpenFiles {
    identities: Vec<(PathBuf, Identity)>,
    /// While it is open, SQLite keeps the log's files, and no other file can get their identities.
    connection: Mutex<Option<SqliteConnection>>,
}

impl OpenFiles {
    pub(super) async fn open(options: &SqliteConnectOptions) -> Result<Self, ToolError> {
        let database = options.get_filename();
        let identified = |path: PathBuf| identity(&path).map(|identity| (path, identity));
        let mut identities = vec![identified(database.to_owned()).map_err(file_error)?];
        let mut connection = options.connect().await.map_err(explain)?;
        // The first read opens the log. From then on, this connection never waits long for another.
        let prepare = "SELECT count(*) FROM sqlite_schema; PRAGMA busy_timeout = 100";
        connection.execute(prepare).await.map_err(explain)?;
        for suffix in LOG_SUFFIXES {
            let log = beside(database, suffix).and_then(identified);
            identities.push(log.map_err(file_error)?);
        }
        Ok(Self {
            identities,
            connection: Mutex::new(Some(connection)),
        })
    }

    /// SQLite goes on using a file that has been deleted, even when another has taken its name.
    pub(super) fn check(&self) -> Result<(), ToolError> {
        let mut files = self.identities.iter();
        if files.all(|(path, opened)| identity(path).is_ok_and(|found| found == *opened)) {
            return Ok(());
        }
        Err(failure(
            "the store's file has been deleted, moved or replaced, so nothing can be stored until the program is restarted",
        ))
    }

    /// Moves the log into the database. The last connection of all then removes the log's files.
    pub(super) async fn close(&mut self) -> Result<(), ToolError> {
        let Some(mut connection) = self.connection.get_mut().take() else {
            return Ok(());
        };
        self.check()?;
        let mut backoff = pauses();
        // A process that stays in the way does this itself when it stops.
        for _ in 0..CHECKPOINT_ATTEMPTS {
            let checkpoint = connection.fetch_one("PRAGMA wal_checkpoint(TRUNCATE)");
            let is_blocked = Sqlite::count(&checkpoint.await.map_err(explain)?, 0)? != 0;
            if !is_blocked {
                break;
            }
            tokio::time::sleep(backoff.next().unwrap_or_default()).await;
        }
        connection.close().await.map_err(explain)
    }
}

impl Drop for OpenFiles {
    /// Dropped connections close in the background, which a process that is ending does not wait for.
    fn drop(&mut self) {
        if self.connection.get_mut().is_none() {
            return;
        }
        let close = || {
            let mut runtime = tokio::runtime::Builder::new_current_thread();
            let runtime = runtime.enable_time().build().map_err(file_error)?;
            runtime.block_on(self.close())
        };
        // A runtime cannot be started on a thread that is running one.
        std::thread::scope(|scope| {
            let closing = std::thread::Builder::new().spawn_scoped(scope, close);
            if let Ok(Ok(Err(error))) = closing.map(|thread| thread.join()) {
                tracing::warn!(%error, "the store was not closed");
            }
        });
    }
}

/// A device and an inode.
type Identity = (u64, u64);

#[cfg(unix)]
fn identity(path: &Path) -> io::Result<Identity> {
    use std::os::unix::fs::MetadataExt;
    // Once a file's times have been read, Linux records the next write's exactly, which slows its sync.
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{AtFlags, CWD, StatxFlags, makedev, statx};
        if let Ok(file) = statx(CWD, path, AtFlags::empty(), StatxFlags::INO) {
            return Ok((
                makedev(file.stx_dev_major, file.stx_dev_minor),
                file.stx_ino,
            ));
        }
    }
    path.metadata().map(|file| (file.dev(), file.ino()))
}

/// Windows lets nobody delete or replace a file that SQLite has open.
#[cfg(not(unix))]
fn identity(path: &Path) -> io::Result<Identity> {
    path.metadata().map(|_| (0, 0))
}
