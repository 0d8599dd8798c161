//! Named files with versions.
//!
//! A file is a head record holding its newest version's number, and a record for each version.

use std::collections::{BTreeMap, BTreeSet};

use super::{Scope, ToolContext, codec};
use crate::error::ToolError;
use crate::store::{Change, Filter, Key, Kind, failure};

const HEAD: &str = "head/";

/// The content of one version of a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Artifact {
    /// Such as `image/png`.
    pub mime_type: String,
    /// The content, which may be empty.
    pub bytes: Vec<u8>,
}

impl Artifact {
    /// Content of any type.
    pub fn new(bytes: impl Into<Vec<u8>>, mime_type: impl Into<String>) -> Self {
        Self {
            mime_type: mime_type.into(),
            bytes: bytes.into(),
        }
    }

    /// Plain text.
    pub fn text(text: impl Into<String>) -> Self {
        Self::new(text.into(), "text/plain")
    }

    /// The content, if it is UTF-8.
    pub fn as_text(&self) -> Option<&str> {
        str::from_utf8(&self.bytes).ok()
    }

    fn encode(self) -> Vec<u8> {
        [self.mime_type.as_bytes(), b"\n", &self.bytes].concat()
    }

    fn decode(mut stored: Vec<u8>) -> Result<Self, ToolError> {
        let end = stored
            .iter()
            .position(|&byte| byte == b'\n')
            .ok_or_else(|| failure("a stored artifact is damaged"))?;
        let mime_type = String::from_utf8_lossy(&stored[..end]).into_owned();
        stored.drain(..=end);
        Ok(Self {
            mime_type,
            bytes: stored,
        })
    }
}

/// Reads the session's files, and the user's, whose names start with `user:`.
#[derive(Clone, Copy, Debug)]
pub struct Artifacts<'a>(pub(super) &'a ToolContext);

/// Saves and removes files. Like state, the changes are committed only if the call succeeds.
#[derive(Debug)]
pub struct ArtifactsMut<'a>(pub(super) &'a mut ToolContext);

/// What a call wants done to each file, by the key of its head.
pub(super) type Draft = BTreeMap<Key, Edit>;

#[derive(Default)]
pub(super) struct Edit {
    drops_earlier: bool,
    saves: Vec<Artifact>,
}

impl Artifacts<'_> {
    /// The newest version of a file, which may be one that this call has saved.
    pub async fn load(&self, name: &str) -> Result<Option<Artifact>, ToolError> {
        let head = self.head(name)?;
        if let Some(edit) = self.0.staged.artifacts.get(&head) {
            return Ok(edit.saves.last().cloned());
        }
        match self.count(&head).await?.checked_sub(1) {
            Some(newest) => self.load_version(name, newest).await,
            None => Ok(None),
        }
    }

    /// One committed version of a file.
    pub async fn load_version(
        &self,
        name: &str,
        version: u64,
    ) -> Result<Option<Artifact>, ToolError> {
        let key = version_key(&self.head(name)?, version);
        self.0
            .store
            .backend()
            .get(&key)
            .await?
            .map(Artifact::decode)
            .transpose()
    }

    /// The committed versions of a file, oldest first. They count from 0.
    pub async fn versions(&self, name: &str) -> Result<Vec<u64>, ToolError> {
        Ok((0..self.count(&self.head(name)?).await?).collect())
    }

    /// The names of the session's and the user's files, sorted.
    pub async fn list(&self) -> Result<Vec<String>, ToolError> {
        let mut names = BTreeSet::new();
        for prefix in ["", "user:"] {
            let heads = self
                .0
                .store
                .backend()
                .list(&Filter::under(self.head(prefix)?))
                .await?;
            names.extend(heads.iter().map(|head| file_name(&head.key).to_owned()));
        }
        for (head, edit) in &self.0.staged.artifacts {
            if edit.saves.is_empty() {
                names.remove(file_name(head));
            } else {
                names.insert(file_name(head).to_owned());
            }
        }
        Ok(names.into_iter().collect())
    }

    async fn count(&self, head: &Key) -> Result<u64, ToolError> {
        count_versions(head, self.0.store.backend().get(head).await?.as_deref())
    }

    fn head(&self, name: &str) -> Result<Key, ToolError> {
        let scope = if name.starts_with("user:") {
            Scope::User
        } else {
            Scope::Session
        };
        let mut head = Key::new(Kind::Artifact, self.0.caller.owner(scope)?, name)?;
        head.name.insert_str(0, HEAD);
        Ok(head)
    }
}

impl ArtifactsMut<'_> {
    /// Adds a version of a file. Its number is given out at commit, and comes back in
    /// [`Actions::artifact_delta`](crate::Actions::artifact_delta).
    pub fn save(&mut self, name: &str, artifact: Artifact) -> Result<(), ToolError> {
        codec::check_size(name, artifact.bytes.len() + artifact.mime_type.len())?;
        if !artifact.mime_type.contains('/') || artifact.mime_type.contains(char::is_control) {
            return Err(ToolError::failed(format!(
                "the artifact {name:?} needs a MIME type such as text/plain"
            )));
        }
        let head = Artifacts(self.0).head(name)?;
        self.0
            .staged
            .artifacts
            .entry(head)
            .or_default()
            .saves
            .push(artifact);
        Ok(())
    }

    /// Removes every version of a file.
    pub fn remove(&mut self, name: &str) -> Result<(), ToolError> {
        let head = Artifacts(self.0).head(name)?;
        self.0.staged.artifacts.insert(
            head,
            Edit {
                drops_earlier: true,
                saves: Vec::new(),
            },
        );
        Ok(())
    }
}

impl Edit {
    /// Adds this edit's changes, given what its head holds, and returns the newest version left.
    pub(super) fn plan(
        self,
        head: Key,
        stored: Option<&[u8]>,
        changes: &mut Vec<Change>,
    ) -> Result<Option<u64>, ToolError> {
        let mut count = count_versions(&head, stored)?;
        if self.drops_earlier {
            changes.extend(
                (0..std::mem::take(&mut count))
                    .map(|version| Change::Remove(version_key(&head, version))),
            );
        }
        for artifact in self.saves {
            changes.push(Change::put(version_key(&head, count), artifact.encode()));
            count += 1;
        }
        let newest = count.checked_sub(1);
        changes.push(match newest {
            Some(newest) => Change::put(head, newest.to_string().into_bytes()),
            None => Change::Remove(head),
        });
        Ok(newest)
    }
}

pub(super) fn file_name(head: &Key) -> &str {
    &head.name[HEAD.len()..]
}

fn version_key(head: &Key, version: u64) -> Key {
    Key {
        owner: head.owner.clone(),
        kind: head.kind,
        name: format!("{version}/{}", file_name(head)),
    }
}

fn count_versions(head: &Key, stored: Option<&[u8]>) -> Result<u64, ToolError> {
    stored.map_or(Ok(0), |newest| {
        Ok(codec::decode::<u64>(file_name(head), newest)? + 1)
    })
}
