//! The files that this process takes its secrets and settings from.

use std::collections::BTreeSet;
use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard};

use crate::sync::locked;

/// As many links as Linux follows in one path.
const MAX_LINKS: u8 = 40;

/// Reads a file of secrets or settings, and hides it from the file tools until the process ends.
///
/// A missing file is hidden too, so that a model cannot create it for the next start to read.
///
/// # Errors
/// Those of [`std::fs::read`].
pub fn read_file(path: impl AsRef<Path>) -> io::Result<Vec<u8>> {
    hide_file(&path);
    let file = Arc::new(File::open(path)?);
    #[cfg(unix)]
    of_process().keep_open(&file)?;
    let mut bytes = Vec::new();
    (&*file).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Hides a file or folder that other code opens, such as a database. It need not exist yet.
pub fn hide_file(path: impl AsRef<Path>) {
    of_process().insert(path);
}

fn of_process() -> MutexGuard<'static, PrivateFiles> {
    static FILES: LazyLock<Mutex<PrivateFiles>> = LazyLock::new(Mutex::default);
    locked(&FILES)
}

/// Files and folders that no tool should read, change or list.
#[derive(Clone, Debug, Default)]
pub struct PrivateFiles {
    paths: BTreeSet<PathBuf>,
    open: Vec<Arc<File>>,
}

impl PrivateFiles {
    /// Those given to [`read_file`] and [`hide_file`] so far, which include every store's file.
    pub fn of_process() -> Self {
        of_process().clone()
    }

    /// Adds a path to this set alone.
    pub fn insert(&mut self, path: impl AsRef<Path>) {
        let Ok(path) = std::path::absolute(path) else {
            return;
        };
        self.paths.insert(without_links(&path, MAX_LINKS));
        if let Some((folder, name)) = path.parent().zip(path.file_name()) {
            self.paths
                .insert(without_links(folder, MAX_LINKS).join(name));
        }
        self.paths.insert(path);
    }

    /// Their absolute paths: as they were given, and with symbolic links resolved.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.paths.iter().map(PathBuf::as_path)
    }

    /// The metadata of those that exist now. On Unix, its device and inode identify a file under
    /// any other name: a hard link, or the name that it was moved to after it was read.
    pub fn metadata(&self) -> impl Iterator<Item = Metadata> {
        let named = self.paths.iter().map(|path| path.metadata());
        let open = self.open.iter().map(|file| file.metadata());
        named.chain(open).flatten()
    }

    /// A handle follows its file through renames, and keeps its inode from going to another file.
    #[cfg(unix)]
    fn keep_open(&mut self, file: &Arc<File>) -> io::Result<()> {
        use std::os::unix::fs::MetadataExt;
        let new = file.metadata()?;
        self.open.retain(|kept| {
            kept.metadata().is_ok_and(|old| {
                old.nlink() > 0 && (old.dev(), old.ino()) != (new.dev(), new.ino())
            })
        });
        self.open.extend(new.is_file().then(|| file.clone()));
        Ok(())
    }
}

/// Like [`Path::canonicalize`], but the path, or the target of a link in it, may be missing.
fn without_links(path: &Path, links_left: u8) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| {
        let Some((folder, name)) = path.parent().zip(path.file_name()) else {
            return path.to_owned();
        };
        match path.read_link() {
            Ok(target) if links_left > 0 => without_links(&folder.join(target), links_left - 1),
            _ => without_links(folder, links_left).join(name),
        }
    })
}
