//! Stores everything that a call wrote, in one transaction.

use std::mem;
use std::sync::{LazyLock, Mutex};
use std::time::Duration;

use super::state::{self, Stored};
use super::{ToolContext, artifacts};
use crate::error::{ErrorKind, ToolError};
use crate::output::{Actions, StateValue};
use crate::store::{Change, Key};
use crate::sync::{locked, unlocked};

/// Nothing says when an invocation ends, so its `temp:` values are dropped after this long.
const TEMP_LIFETIME: Duration = Duration::from_secs(60 * 60);

/// What a call has asked for and not yet committed.
#[derive(Default)]
pub(super) struct Staged {
    pub(super) state: state::Draft,
    pub(super) artifacts: artifacts::Draft,
    pub(super) memories: Vec<Change>,
    pub(super) actions: Actions,
    /// The URIs of the resources that the call has changed.
    pub(super) updated: Mutex<Vec<String>>,
}

/// A record that must be stored with a call's writes or not at all.
pub(crate) struct Receipt {
    pub(crate) key: Key,
    pub(crate) write: WriteReceipt,
}

type WriteReceipt = Box<dyn FnOnce(&Actions) -> Result<Change, ToolError> + Send>;

impl ToolContext {
    /// Stores this context's writes, all or none, and returns its actions. The context can then be
    /// used afresh.
    ///
    /// It is for a context that you made yourself. A registry commits a call's writes when the
    /// call succeeds, and refuses to do so earlier.
    pub async fn commit(&mut self) -> Result<Actions, ToolError> {
        if self.run.is_in_registry() {
            return Err(ToolError::failed(
                "a tool cannot call `commit`: its writes are stored together when it succeeds. Use the journal for \
                 what must be stored at once",
            ));
        }
        let committed = self.commit_with(None).await;
        self.forget_released_locks();
        committed
    }

    pub(crate) async fn commit_with(
        &mut self,
        receipt: Option<Box<Receipt>>,
    ) -> Result<Actions, ToolError> {
        let is_stored = self.has_writes() || receipt.is_some();
        let mut staged = mem::take(&mut self.staged);
        let temporary = (staged.state.writes).extract_if(.., |key, _| state::is_temporary(key));
        let temporary: Vec<_> = temporary.collect();
        let updated = mem::take(unlocked(&mut staged.updated));

        let mut scratch = Vec::new();
        for (key, write) in temporary {
            let stored = self.store.scratch().get(&key).await?;
            let value = write.apply(&key.name, stored)?;
            scratch.push(change(*key, value).expiring_in(TEMP_LIFETIME));
        }
        let actions = if is_stored {
            let keys = staged.keys(receipt.as_deref());
            (self.transact(keys, move |found| staged.plan(found, receipt))).await?
        } else {
            mem::take(&mut staged.actions)
        };
        if !scratch.is_empty() && self.caller.invocation_id().is_some() {
            self.store
                .scratch()
                .transact(Vec::new(), Box::new(|_| Ok(scratch)))
                .await?;
        }
        if !updated.is_empty() {
            Box::pin(self.announce(&updated)).await;
        }
        Ok(actions)
    }

    /// Whether a commit would do anything.
    pub(crate) fn has_staged(&self) -> bool {
        LazyLock::get(&self.staged).is_some_and(|staged| {
            self.has_writes()
                || !staged.state.writes.is_empty()
                || !staged.actions.is_empty()
                || !locked(&staged.updated).is_empty()
        })
    }

    /// Whether a commit would write to the store.
    pub(crate) fn has_writes(&self) -> bool {
        let Staged {
            state,
            artifacts,
            memories,
            ..
        } = &**self.staged;
        !(state.writes.keys().all(|key| state::is_temporary(key))
            && artifacts.is_empty()
            && memories.is_empty())
    }

    /// Forgets what a failed attempt read and wrote.
    pub(crate) fn discard(&mut self) {
        self.staged = LazyLock::default();
        self.forget_released_locks();
    }
}

impl Staged {
    /// Each key once: those that were only read, then the writes, the artifacts and the receipt.
    fn keys(&mut self, receipt: Option<&Receipt>) -> Vec<Key> {
        let state = self.state.touched().map(|(key, _)| key);
        let keys = state.chain(self.artifacts.keys());
        let receipt = receipt.map(|receipt| &receipt.key);
        keys.chain(receipt).cloned().collect()
    }

    /// `found` is in the order of [`keys`](Self::keys).
    fn plan(
        &mut self,
        found: Vec<Stored>,
        receipt: Option<Box<Receipt>>,
    ) -> Result<(Vec<Change>, Actions), ToolError> {
        let mut touched = 0;
        for ((key, read), now) in self.state.touched().zip(&found) {
            if read.is_some_and(|read| read != now) {
                let message = format!(
                    "another call changed the state {:?} after this call read it; the tool ran, but none of its writes were saved",
                    key.name
                );
                return Err(ToolError::new(ErrorKind::Conflict, message));
            }
            touched += 1;
        }
        let mut found = found.into_iter().skip(touched - self.state.writes.len());
        let (mut changes, mut actions) =
            (mem::take(&mut self.memories), mem::take(&mut self.actions));
        for (key, write) in mem::take(&mut self.state.writes) {
            let value = write.apply(&key.name, found.next().flatten())?;
            if let Some(json) = &value {
                actions.state_delta.insert(
                    key.name.clone(),
                    super::codec::decode::<StateValue>(&key.name, json)?,
                );
            } else {
                actions.state_removed.insert(key.name.clone());
            }
            changes.push(change(*key, value));
        }
        for (head, edit) in mem::take(&mut self.artifacts) {
            let name = artifacts::file_name(&head).to_owned();
            let stored = found.next().flatten();
            if let Some(version) = edit.plan(head, stored.as_deref(), &mut changes)? {
                actions.artifact_delta.insert(name, version);
            } else {
                actions.artifacts_removed.insert(name);
            }
        }
        if let Some(receipt) = receipt {
            changes.push((receipt.write)(&actions)?);
        }
        Ok((changes, actions))
    }
}

fn change(key: Key, value: Stored) -> Change {
    match value {
        Some(value) => Change::put(key, value),
        None => Change::Remove(key),
    }
}
