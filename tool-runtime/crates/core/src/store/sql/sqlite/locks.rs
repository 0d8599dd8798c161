//! Named locks as files in a folder beside the database.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use super::beside;
use crate::store::sql::fence::Kept;
use crate::store::sql::pauses;

/// The operating system releases it when the file is closed, however the process ends.
pub(in crate::store) struct FileLock {
    path: PathBuf,
    file: File,
    pub(super) kept: Option<Kept>,
}

impl FileLock {
    pub(super) async fn take(database: &Path, name: &str) -> io::Result<Self> {
        let folder = beside(database, "-locks")?;
        fs::create_dir_all(&folder)?;
        let path = folder.join(name);
        // Polled, because a thread that blocks on a file lock cannot be cancelled.
        let mut backoff = pauses();
        loop {
            let file = File::options().append(true).create(true).open(&path)?;
            match file.try_lock() {
                // The last holder may have removed the file after we opened it.
                Ok(()) if is_linked(&file)? => {
                    let kept = None;
                    return Ok(Self { path, file, kept });
                }
                Ok(()) | Err(TryLockError::WouldBlock) => {
                    tokio::time::sleep(backoff.next().unwrap_or_default()).await
                }
                Err(TryLockError::Error(error)) => return Err(error),
            }
        }
    }

    /// Whether its file has been deleted, so that another process can lock a new one.
    pub(super) fn is_lost(&self) -> bool {
        !is_linked(&self.file).unwrap_or(false)
    }
}

impl Drop for FileLock {
    fn drop(&mut self) {
        if self.is_lost() {
            return;
        }
        if let Some(kept) = &self.kept {
            kept.send_replace(true);
        }
        // Removed while still held, so that lock files do not pile up. One left behind is harmless.
        if cfg!(unix) {
            let _ = fs::remove_file(&self.path);
        }
    }
}

#[cfg(unix)]
fn is_linked(file: &File) -> io::Result<bool> {
    Ok(std::os::unix::fs::MetadataExt::nlink(&file.metadata()?) > 0)
}

#[cfg(not(unix))]
fn is_linked(_: &File) -> io::Result<bool> {
    Ok(true)
}
