//! Recognises the files that are out of a model's reach, under any of their names.

use std::cell::LazyCell;
use std::path::{Component, Path};

use cap_std::fs::Metadata;
use tool_runtime::secrets::PrivateFiles;

use super::root::shown;

/// What may follow a private name in that of a companion, such as `store.db-wal` or `tokens~`.
const COMPANION_MARKS: [char; 4] = ['/', '-', '.', '~'];

/// The private paths inside a root, relative to it.
pub(super) struct PrivatePaths(Vec<String>);

impl PrivatePaths {
    pub fn inside(root: &Path, files: &[&PrivateFiles]) -> Self {
        let paths = files.iter().flat_map(|files| files.paths());
        let inside = paths.filter_map(|path| match path.strip_prefix(root) {
            Ok(relative) => Some(folded(relative)),
            Err(_) => root.starts_with(path).then(String::new),
        });
        Self(inside.collect())
    }

    /// Whether a path relative to the root is private, or has a name that starts with a dot.
    pub fn contains(&self, relative: &Path) -> bool {
        let is_dotted = |part| matches!(part, Component::Normal(name) if name.as_encoded_bytes().starts_with(b"."));
        let path = LazyCell::new(|| folded(relative));
        relative.components().any(is_dotted)
            || self.0.iter().any(|private| {
                path.strip_prefix(private).is_some_and(|rest| {
                    private.is_empty() || rest.is_empty() || rest.starts_with(COMPANION_MARKS)
                })
            })
    }
}

/// Letter case is ignored because macOS and Windows ignore it.
fn folded(relative: &Path) -> String {
    shown(relative).to_lowercase()
}

/// Tells a private file that has another name, such as a hard link. Only Unix offers the means.
pub(super) struct PrivateInodes(Vec<std::fs::Metadata>);

impl PrivateInodes {
    pub fn of(files: &[&PrivateFiles]) -> Self {
        Self(files.iter().flat_map(|files| files.metadata()).collect())
    }

    pub fn contains(&self, found: &Metadata) -> bool {
        self.0.iter().any(|private| is_same_file(private, found))
    }
}

#[cfg(unix)]
fn is_same_file(private: &std::fs::Metadata, found: &Metadata) -> bool {
    use cap_std::fs::MetadataExt as _;
    use std::os::unix::fs::MetadataExt as _;
    (private.dev(), private.ino()) == (found.dev(), found.ino())
}

#[cfg(not(unix))]
fn is_same_file(_: &std::fs::Metadata, _: &Metadata) -> bool {
    false
}
