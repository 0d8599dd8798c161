use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io;
use std::path::Path;

use cap_std::fs::Metadata;
use schemars::JsonSchema;
use serde::Serialize;
use tool_runtime::{ToolError, tool};

use super::private::{PrivateInodes, PrivatePaths};
use super::root::{explain, shown};
use super::{Root, timestamp};

/// One page of a folder's contents, in order of name, each folder followed by what it holds.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Listing {
    /// The folder, relative to the root folder.
    pub path: String,
    /// How many items this page has.
    pub count: usize,
    /// The items.
    pub items: Vec<Entry>,
    /// Present when there is more: the `cursor` that lists the next page.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
}

/// Something in a folder.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Entry {
    /// Its name.
    pub name: String,
    /// Its path, relative to the root folder.
    pub path: String,
    /// What it is.
    #[serde(rename = "type")]
    pub kind: EntryKind,
    /// A file's size in bytes, and 0 for anything else.
    pub size: u64,
    /// When it last changed.
    pub modified: Option<String>,
    /// Why it, or what it holds, could not be examined.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// What an [`Entry`] is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[expect(
    missing_docs,
    reason = "variant docs would lengthen every model's prompt"
)]
pub enum EntryKind {
    File,
    Directory,
    Symlink,
    Other,
}

/// Lists a folder in the root folder, a page at a time. Dotfiles are left out and links are not followed.
#[tool(
    title = "List files",
    read_only,
    open_world = false,
    blocking,
    tags("files")
)]
pub async fn file_list(
    /// The folder, relative to the root folder.
    #[arg(max_len = 4096, default = ".")]
    path: &str,
    /// Also lists what the folders inside it hold.
    #[arg(default = false)]
    recursive: bool,
    /// The most items to return.
    #[arg(min = 1, max = 10_000, default = 500)]
    limit: usize,
    /// The `nextCursor` of the page before.
    #[arg(max_len = 4096)]
    cursor: Option<String>,
    #[inject] root: &Root,
) -> Result<Listing, ToolError> {
    let real = root.resolve(path)?;
    let after = match cursor.as_deref().filter(|cursor| !cursor.is_empty()) {
        Some(cursor) => Path::new(cursor).strip_prefix(&real).map_err(|_| {
            ToolError::invalid_argument("/cursor", "this is not a `nextCursor` of this folder")
        })?,
        None => Path::new(""),
    };
    let after: Vec<&str> = after.iter().filter_map(|name| name.to_str()).collect();

    // One item more than the page shows whether another page follows.
    let mut walk = Walk {
        root,
        private_paths: root.private_paths(),
        private_inodes: root.private_inodes(),
        recursive,
        wanted: limit + 1,
        items: Vec::new(),
    };
    walk.visit(&real, &after)
        .map_err(|error| explain(path, &error))?;
    let mut items = walk.items;
    let has_more = items.len() > limit;
    items.truncate(limit);
    Ok(Listing {
        path: if real.as_os_str().is_empty() {
            ".".into()
        } else {
            shown(&real)
        },
        count: items.len(),
        next_cursor: items
            .last()
            .filter(|_| has_more)
            .map(|last| last.path.clone()),
        items,
    })
}

struct Walk<'a> {
    root: &'a Root,
    private_paths: PrivatePaths,
    private_inodes: PrivateInodes,
    recursive: bool,
    wanted: usize,
    items: Vec<Entry>,
}

/// A name as it is shown, and as it is stored.
type Name = (String, OsString);

impl Walk<'_> {
    /// Lists what comes after the path `after`, without entering the folders before it.
    fn visit(&mut self, folder: &Path, after: &[&str]) -> io::Result<()> {
        let mut last_seen = None;
        // Hard links to private files are dropped from the names, so a page may need a second batch.
        loop {
            let room = self.wanted - self.items.len() + 1;
            let names = self.first_names(folder, after.first().copied(), last_seen, room)?;
            let (is_exhausted, last) = (names.len() < room, names.last().cloned());
            for name in names {
                self.add(folder, after, name);
                if self.items.len() >= self.wanted {
                    return Ok(());
                }
            }
            if is_exhausted {
                return Ok(());
            }
            last_seen = last;
        }
    }

    /// Lists one item, and what it holds.
    fn add(&mut self, folder: &Path, after: &[&str], name: Name) {
        let (name, path) = (name.0, folder.join(name.1));
        let found = self.root.dir.symlink_metadata(&path);
        if (found.as_ref()).is_ok_and(|found| self.private_inodes.contains(found)) {
            return;
        }
        let resumed = after
            .split_first()
            .filter(|(first, _)| **first == name)
            .map(|(_, deeper)| deeper);
        let entry = Entry::new(name, &path, found);
        let descends = self.recursive && entry.kind == EntryKind::Directory;
        let position = self.items.len();
        if resumed.is_none() {
            self.items.push(entry);
        }
        if descends
            && self.items.len() < self.wanted
            && let Err(error) = self.visit(&path, resumed.unwrap_or_default())
            && resumed.is_none()
        {
            self.items[position].error = Some(error.to_string());
        }
    }

    /// The `room` smallest names from `start` on and after `last_seen`. Memory follows the page's
    /// size, not the folder's.
    fn first_names(
        &self,
        folder: &Path,
        start: Option<&str>,
        last_seen: Option<Name>,
        room: usize,
    ) -> io::Result<BTreeSet<Name>> {
        let mut smallest = BTreeSet::<Name>::new();
        for entry in self.root.dir.read_dir(Path::new(".").join(folder))? {
            let raw_name = entry?.file_name();
            let name = raw_name.to_string_lossy();
            let is_past_page = smallest.len() == room
                && smallest
                    .last()
                    .is_some_and(|(largest, _)| **largest < *name);
            if is_past_page
                || start.is_some_and(|start| *name < *start)
                || (last_seen.as_ref())
                    .is_some_and(|last| (&*name, &raw_name) <= (&last.0, &last.1))
                || self.private_paths.contains(&folder.join(&raw_name))
            {
                continue;
            }
            smallest.insert((name.into_owned(), raw_name));
            if smallest.len() > room {
                smallest.pop_last();
            }
        }
        Ok(smallest)
    }
}

impl Entry {
    fn new(name: String, path: &Path, found: io::Result<Metadata>) -> Self {
        let mut entry = Self {
            name,
            path: shown(path),
            kind: EntryKind::Other,
            size: 0,
            modified: None,
            error: None,
        };
        match found {
            Ok(found) => {
                entry.modified = timestamp(found.modified());
                if found.is_file() {
                    (entry.kind, entry.size) = (EntryKind::File, found.len());
                } else if found.is_dir() {
                    entry.kind = EntryKind::Directory;
                } else if found.is_symlink() {
                    entry.kind = EntryKind::Symlink;
                }
            }
            Err(error) => entry.error = Some(error.to_string()),
        }
        entry
    }
}
