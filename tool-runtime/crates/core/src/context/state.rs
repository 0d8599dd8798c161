//! Typed values that outlive a call.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Scope, ToolContext, codec};
use crate::error::{ErrorKind, ToolError};
use crate::store::{Backend, Filter, Key, Kind};
use crate::sync::{locked, unlocked};

const TEMP: &str = "temp:";

/// A value's JSON, or `None` when the key is absent.
pub(super) type Stored = Option<Vec<u8>>;

/// The keys are boxed because a map allocates for eleven at once, and most calls have one or two.
pub(super) type ByKey<T> = BTreeMap<Box<Key>, T>;

/// Gives a key's next value, from its name and its value so far.
type Update = Box<dyn Fn(&str, Option<&[u8]>) -> Result<Vec<u8>, ToolError> + Send + Sync>;

/// Reads state, as this call's own writes have left it.
///
/// A key's prefix says who shares it: `app:` all the app's users, `user:` one user's sessions,
/// `temp:` one invocation (never stored), and no prefix one session.
#[derive(Clone, Copy, Debug)]
pub struct State<'a>(pub(super) &'a ToolContext);

/// Writes state. The writes are committed together when the call succeeds, and dropped if it fails.
#[derive(Debug)]
pub struct StateMut<'a>(pub(super) &'a mut ToolContext);

/// What a call has read and wants to write.
#[derive(Default)]
pub(super) struct Draft {
    reads: Mutex<Reads>,
    pub(super) writes: ByKey<Write>,
}

#[derive(Default)]
struct Reads {
    /// Those that a `set` or `remove` came after. They must still be true at commit.
    relied_on: ByKey<Stored>,
    since_last_set: ByKey<Stored>,
}

#[derive(Default)]
pub(super) struct Write {
    /// What was set, if the write does not start from the stored value.
    replacement: Option<Stored>,
    updates: Vec<Update>,
}

impl Draft {
    /// The keys that were only read, then those written, each with the value that is relied on.
    pub(super) fn touched(&mut self) -> impl Iterator<Item = (&Key, Option<&Stored>)> {
        let (reads, writes) = (&unlocked(&mut self.reads).relied_on, &self.writes);
        // A session's writers take turns and only they reach its `temp:` values, so those are never stale.
        let only_read =
            (reads.keys()).filter(|key| !writes.contains_key(*key) && !is_temporary(key));
        (only_read.chain(writes.keys())).map(|key| (&**key, reads.get(key)))
    }
}

impl Write {
    pub(super) fn apply(&self, name: &str, stored: Stored) -> Result<Stored, ToolError> {
        let start = self.replacement.clone().unwrap_or(stored);
        self.updates.iter().try_fold(start, |value, update| {
            update(name, value.as_deref()).map(Some)
        })
    }
}

impl State<'_> {
    /// The value under `key`. Reading a key again gives the same value, whatever other calls commit.
    pub async fn get<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>, ToolError> {
        let full = self.key(key)?;
        let value = match self.0.staged.state.writes.get(&full) {
            Some(write) if write.replacement.is_some() => write.apply(key, None)?,
            Some(write) => write.apply(key, self.read(full).await?)?,
            None => self.read(full).await?,
        };
        value.map(|bytes| codec::decode(key, &bytes)).transpose()
    }

    /// The keys of all four scopes, with their prefixes, sorted.
    pub async fn keys(&self) -> Result<Vec<String>, ToolError> {
        let mut keys = BTreeSet::new();
        for prefix in ["", "user:", "app:", TEMP] {
            let start = self.key(prefix)?;
            let entries = self.backend(&start).list(&Filter::under(start)).await?;
            keys.extend(entries.iter().map(|entry| entry.key.name.clone()));
        }
        for (key, write) in &self.0.staged.state.writes {
            match (&write.replacement, write.updates.is_empty()) {
                (Some(None), true) => keys.remove(&key.name),
                _ => keys.insert(key.name.clone()),
            };
        }
        Ok(keys.into_iter().collect())
    }

    async fn read(&self, key: Key) -> Result<Stored, ToolError> {
        let reads = &self.0.staged.state.reads;
        let earlier = {
            let reads = locked(reads);
            reads
                .relied_on
                .get(&key)
                .or(reads.since_last_set.get(&key))
                .cloned()
        };
        if let Some(value) = earlier {
            return Ok(value);
        }
        let value = self.backend(&key).get(&key).await?;
        Ok(locked(reads)
            .since_last_set
            .entry(key.into())
            .or_insert(value)
            .clone())
    }

    fn backend(&self, key: &Key) -> &dyn Backend {
        if is_temporary(key) {
            self.0.store.scratch()
        } else {
            self.0.store.backend()
        }
    }

    fn key(&self, name: &str) -> Result<Key, ToolError> {
        let scope = match name.split_once(':') {
            Some(("app", _)) => Scope::App,
            Some(("user", _)) => Scope::User,
            _ => Scope::Session,
        };
        let mut key = Key::new(Kind::State, self.0.caller.owner(scope)?, name)?;
        if is_temporary(&key) {
            // The scratch store is in memory, so its keys may hold the NUL that no id does.
            key.owner
                .session
                .extend(["\0", self.0.caller.invocation_id().unwrap_or_default()]);
        }
        Ok(key)
    }
}

impl StateMut<'_> {
    /// Sets `key`. If state that this call has read so far is changed by another call before the
    /// commit, this call fails with [`ErrorKind::Conflict`] instead of losing that change.
    pub fn set(&mut self, key: &str, value: impl Serialize) -> Result<(), ToolError> {
        self.replace(key, Some(codec::encode(key, &value)?))
    }

    /// Removes `key`, with the same care as [`set`](Self::set).
    pub fn remove(&mut self, key: &str) -> Result<(), ToolError> {
        self.replace(key, None)
    }

    /// Applies `change` at commit to whatever `key` then holds, so it never conflicts. An absent
    /// key starts as `T::default()`.
    ///
    /// `change` must be quick and pure: it runs inside the transaction, and also whenever this
    /// call reads the key.
    pub fn update<T>(
        &mut self,
        key: &str,
        change: impl Fn(T) -> T + Send + Sync + 'static,
    ) -> Result<(), ToolError>
    where
        T: Serialize + DeserializeOwned + Default,
    {
        let full = State(self.0).key(key)?;
        let update: Update = Box::new(move |name, stored| {
            let run = || {
                let before = stored.map(|bytes| codec::decode(name, bytes)).transpose()?;
                codec::encode(name, &change(before.unwrap_or_default()))
            };
            catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|_| {
                Err(ToolError::new(
                    ErrorKind::Panicked,
                    format!("the update of {name:?} panicked"),
                ))
            })
        });
        self.0
            .staged
            .state
            .writes
            .entry(full.into())
            .or_default()
            .updates
            .push(update);
        Ok(())
    }

    fn replace(&mut self, key: &str, value: Stored) -> Result<(), ToolError> {
        let key = State(self.0).key(key)?;
        let draft = &mut self.0.staged.state;
        let reads = unlocked(&mut draft.reads);
        let recent = std::mem::take(&mut reads.since_last_set);
        reads.relied_on.extend(recent);
        draft.writes.insert(
            key.into(),
            Write {
                replacement: Some(value),
                updates: Vec::new(),
            },
        );
        Ok(())
    }
}

pub(super) fn is_temporary(key: &Key) -> bool {
    key.name.starts_with(TEMP)
}
