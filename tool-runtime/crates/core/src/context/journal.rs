//! Records of side effects.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Scope, ToolContext, codec};
use crate::error::ToolError;
use crate::store::{Change, Filter, Key, Kind};

/// Keyed entries that are stored at once, so they outlive a call that fails, times out or crashes.
///
/// Write the entry before causing the effect that it describes.
#[derive(Clone, Copy, Debug)]
pub struct Journal<'a> {
    pub(super) context: &'a ToolContext,
    pub(super) scope: Scope,
}

impl Journal<'_> {
    /// Stores an entry, replacing any under that key.
    pub async fn put(&self, key: &str, entry: &(impl Serialize + ?Sized)) -> Result<(), ToolError> {
        let change = Change::put(self.key(key)?, codec::encode(key, entry)?);
        self.write(change).await
    }

    /// Stores an entry unless the key is taken, and says whether it did. Of many that try, one succeeds.
    pub async fn put_new(
        &self,
        key: &str,
        entry: &(impl Serialize + ?Sized),
    ) -> Result<bool, ToolError> {
        let change = Change::put(self.key(key)?, codec::encode(key, entry)?);
        let keys = vec![change.key().clone()];
        let plan = |found: Vec<Option<_>>| {
            let is_new = found[0].is_none();
            Ok((Vec::from_iter(is_new.then_some(change)), is_new))
        };
        self.context.transact(keys, plan).await
    }

    /// The entry under `key`.
    pub async fn get<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>, ToolError> {
        let stored = self.context.store.backend().get(&self.key(key)?).await?;
        stored.map(|bytes| codec::decode(key, &bytes)).transpose()
    }

    /// The entries whose keys start with `prefix`, sorted by key.
    pub async fn list<T: DeserializeOwned>(
        &self,
        prefix: &str,
    ) -> Result<Vec<(String, T)>, ToolError> {
        let backend = self.context.store.backend();
        let mut stored = Vec::new();
        for entry in backend.list(&Filter::under(self.key(prefix)?)).await? {
            // An entry may be removed between the listing and the reading.
            if let Some(bytes) = backend.get(&entry.key).await? {
                stored.push((entry.key.name, bytes));
            }
        }
        stored
            .into_iter()
            .map(|(key, bytes)| codec::decode(&key, &bytes).map(|entry| (key, entry)))
            .collect()
    }

    /// Removes the entry under `key`, if there is one.
    pub async fn remove(&self, key: &str) -> Result<(), ToolError> {
        self.write(Change::Remove(self.key(key)?)).await
    }

    async fn write(&self, change: Change) -> Result<(), ToolError> {
        let keys = vec![change.key().clone()];
        let plan = |_| Ok((vec![change], ()));
        self.context.transact(keys, plan).await
    }

    fn key(&self, name: &str) -> Result<Key, ToolError> {
        Key::new(Kind::Journal, self.context.caller.owner(self.scope)?, name)
    }
}
