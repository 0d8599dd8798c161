//! The one place that decides which paths a model may reach.

use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex};

use cap_std::fs::{Dir, Metadata};
use tool_runtime::secrets::PrivateFiles;
use tool_runtime::{ErrorKind, ToolError};
use unicode_normalization::UnicodeNormalization;

use super::private::{PrivateInodes, PrivatePaths};

/// The folder that the file tools are confined to.
///
/// Neither `..` nor a symbolic link leads out of it, and names that start with a dot are out of reach.
/// So is every file that this process reads with [`tool_runtime::secrets::read_file`], before or after
/// the root is opened.
#[derive(Debug, Clone)]
pub struct Root {
    pub(super) dir: Arc<Dir>,
    /// Held from a write's last check until its rename, so that writes never undo each other.
    pub(super) writing: Arc<Mutex<()>>,
    given: PathBuf,
    real: PathBuf,
    hidden: PrivateFiles,
}

impl Root {
    /// Opens a folder.
    ///
    /// # Errors
    /// When it is missing or is not a folder.
    pub fn open(folder: impl AsRef<Path>) -> io::Result<Self> {
        let real = folder.as_ref().canonicalize()?;
        let root = Self {
            dir: Arc::new(Dir::open_ambient_dir(&real, cap_std::ambient_authority())?),
            writing: Arc::default(),
            given: std::path::absolute(folder)?,
            real: real.clone(),
            hidden: PrivateFiles::default(),
        };
        // A root of `/` would otherwise offer `/proc/self/environ`, and every key in it.
        #[cfg(target_os = "linux")]
        let root = root.hide("/proc")?;
        // `.env` is often a link to a file whose own name has no dot.
        let settings = real.join(".env");
        if settings.is_dir() {
            Ok(root)
        } else {
            root.hide(settings)
        }
    }

    /// Puts a file or folder out of reach, whether or not it exists yet, along with companions
    /// such as `store.db-wal` and `store.db.lock`.
    ///
    /// # Errors
    /// When the root itself lies inside it.
    pub fn hide(mut self, path: impl AsRef<Path>) -> io::Result<Self> {
        self.hidden.insert(path);
        if let Some(path) = self.hidden.paths().find(|path| self.real.starts_with(path)) {
            return Err(io::Error::other(format!(
                "it lies inside {}, which is private",
                path.display()
            )));
        }
        Ok(self)
    }

    /// Turns a model's path into one relative to the root, with no links in it. It need not exist.
    pub(super) fn resolve(&self, path: &str) -> Result<PathBuf, ToolError> {
        let asked = Path::new(path);
        let relative = asked
            .strip_prefix(&self.real)
            .or_else(|_| asked.strip_prefix(&self.given))
            .unwrap_or(asked);
        if relative.has_root() || relative.starts_with("~") {
            return Err(outside(path));
        }
        // Checked before the disk is, so that an error does not tell whether a hidden file exists.
        let private = self.private_paths();
        if private.contains(relative) {
            return Err(out_of_reach(path));
        }
        let real = self
            .real_path(&self.as_stored(relative))
            .map_err(|error| explain(path, &error))?;
        let real: PathBuf = real
            .components()
            .filter(|part| *part != Component::CurDir)
            .collect();
        if private.contains(&real) {
            return Err(out_of_reach(path));
        }
        Ok(real)
    }

    /// The regular file at a resolved path, if anything is there. Opening a pipe would hang.
    pub(super) fn file(&self, real: &Path, path: &str) -> Result<Option<Metadata>, ToolError> {
        match self.dir.symlink_metadata(Path::new(".").join(real)) {
            Ok(found) if self.private_inodes().contains(&found) => Err(out_of_reach(path)),
            Ok(found) if found.is_file() => Ok(Some(found)),
            Ok(found) if found.is_dir() => Err(bad_path(format!(
                "`{path}` is a folder; file_list shows what it holds"
            ))),
            Ok(_) => Err(bad_path(format!("`{path}` is not a regular file"))),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(explain(path, &error)),
        }
    }

    pub(super) fn private_paths(&self) -> PrivatePaths {
        PrivatePaths::inside(&self.real, &[&self.hidden, &PrivateFiles::of_process()])
    }

    pub(super) fn private_inodes(&self) -> PrivateInodes {
        PrivateInodes::of(&[&self.hidden, &PrivateFiles::of_process()])
    }

    /// An accented letter can be one character or two, as macOS stores it, and the two look alike.
    /// A name that is missing stands for the only one in its folder that differs in no other way.
    fn as_stored(&self, relative: &Path) -> PathBuf {
        let mut stored = PathBuf::from(".");
        if relative.as_os_str().is_ascii() {
            return stored.join(relative);
        }
        for name in relative {
            let twin = || {
                let asked = name.to_str()?;
                let entries = self.dir.read_dir(&stored).ok()?.flatten();
                let mut twins = entries.map(|entry| entry.file_name()).filter(|other| {
                    (other.to_str()).is_some_and(|other| other.nfc().eq(asked.nfc()))
                });
                twins.next().filter(|_| twins.next().is_none())
            };
            let is_missing = self.dir.symlink_metadata(stored.join(name)).is_err();
            let twin = is_missing.then(twin).flatten();
            stored.push(twin.as_deref().unwrap_or(name));
        }
        stored
    }

    /// Resolves the part of a path that exists, and appends the rest.
    fn real_path(&self, path: &Path) -> io::Result<PathBuf> {
        let mut missing = Vec::new();
        let mut existing = path;
        loop {
            match (
                self.dir.canonicalize(existing),
                existing.parent().zip(existing.file_name()),
            ) {
                (Ok(mut real), _) => {
                    real.extend(missing.iter().rev());
                    return Ok(real);
                }
                (Err(error), Some((parent, name))) if error.kind() == io::ErrorKind::NotFound => {
                    missing.push(name);
                    existing = parent;
                }
                (Err(error), _) => return Err(error),
            }
        }
    }
}

/// A relative path with forward slashes, as results show it.
pub(super) fn shown(relative: &Path) -> String {
    relative
        .to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/")
}

pub(super) fn explain(path: &str, error: &io::Error) -> ToolError {
    match error.kind() {
        io::ErrorKind::NotFound => ToolError::failed(format!("`{path}` does not exist")),
        // cap-std reports an escape as a refusal that did not come from the system.
        io::ErrorKind::PermissionDenied if error.raw_os_error().is_none() => outside(path),
        _ => ToolError::failed(format!("`{path}`: {error}")),
    }
}

fn bad_path(reason: String) -> ToolError {
    ToolError::invalid_argument("/path", reason)
}

fn outside(path: &str) -> ToolError {
    ToolError::new(
        ErrorKind::Denied,
        format!("`{path}` leads outside the root folder; give a path relative to it"),
    )
}

fn out_of_reach(path: &str) -> ToolError {
    ToolError::new(
        ErrorKind::Denied,
        format!("`{path}` is out of reach: dotfiles, keys, settings and the store are private"),
    )
}
