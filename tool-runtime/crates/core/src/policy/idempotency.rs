//! Runs a call at most once for its idempotency key.
//!
//! The key's record says "started" before the tool runs, and gets the result afterwards. One that
//! still says "started" is the trace of a call that was cut off.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Environment;
use crate::context::{Caller, Receipt, Scope, ToolContext};
use crate::error::{Effect, ErrorKind, ToolError, excerpt};
use crate::output::{Outcome, Output};
use crate::secrets::SecretArguments;
use crate::store::{Change, Key, Kind, Place, Store, failure};
use crate::sync::locked;

/// How much of a store in memory the results of keyed calls may take.
const MAX_RESULT_BYTES_IN_MEMORY: usize = 64 << 20;
/// A result this small takes no more room than the error that would replace it.
const SMALL_RESULT_BYTES: usize = 256;

#[derive(Serialize, Deserialize)]
struct Record {
    /// A hash of the tool and its arguments.
    call: String,
    outcome: Outcome,
}

/// One call's hold on its key.
pub(super) struct IdempotencyGuard {
    store: Store,
    slot: Slot,
    /// Repeats within this process wait for the first call, and then replay it.
    turn: Place,
    secrets: Option<Arc<SecretArguments>>,
    /// What a record holds if it was stored before any of the arguments was marked as secret.
    plain_hash: String,
}

/// Where a call's record goes.
#[derive(Clone)]
struct Slot {
    key: Key,
    call: Arc<str>,
    lifetime: Duration,
}

/// The large results that a store in memory holds, oldest first, and their total size.
#[derive(Default)]
pub(crate) struct KeptResults(Mutex<(VecDeque<(Slot, usize)>, usize)>);

impl IdempotencyGuard {
    /// `plain_hash` is that of the tool and its arguments.
    pub(super) fn new(
        key: &str,
        plain_hash: String,
        secrets: Option<&Arc<SecretArguments>>,
        caller: &Caller,
        environment: &Environment,
    ) -> Result<Self, ToolError> {
        if key.trim().is_empty() {
            return Err(ToolError::failed("the idempotency key is empty"));
        }
        let store = environment.store.clone();
        let key = Key::new(Kind::Call, caller.owner(Scope::User)?, key)?;
        let call = match secrets {
            Some(secrets) => {
                let Key { owner, name, .. } = &key;
                let salt = [&owner.app, &owner.user, name, &plain_hash].map(String::as_str);
                secrets.hash(&salt.join("\0")).into()
            }
            None => plain_hash.as_str().into(),
        };
        Ok(Self {
            turn: store.queues().join(format!("{key:?}")),
            slot: Slot {
                key,
                call,
                lifetime: environment.operator.key_lifetime(),
            },
            store,
            secrets: secrets.cloned(),
            plain_hash,
        })
    }

    pub(super) fn key(&self) -> &str {
        &self.slot.key.name
    }

    pub(super) async fn wait(&self) {
        self.turn.wait().await;
    }

    /// The result of an earlier call with this key.
    pub(super) async fn earlier(&self) -> Result<Option<Result<Output, ToolError>>, ToolError> {
        let stored = self.store.get(&self.slot.key).await?;
        Ok(stored.map(|stored| self.replay(&stored)))
    }

    /// As [`earlier`](Self::earlier), but if there was no such call, records that this one has started.
    pub(super) async fn claim(&self) -> Result<Option<Result<Output, ToolError>>, ToolError> {
        let started = self.slot.change(Outcome::Started)?;
        let stored = self.store.put_if_absent(started).await?;
        Ok(stored.map(|stored| self.replay(&stored)))
    }

    /// Stores `output` within the commit of the call's writes.
    pub(super) fn receipt(&self, output: &Output) -> Receipt {
        let (slot, output) = (self.slot.clone(), output.clone());
        let secrets = self.secrets.clone();
        Receipt {
            key: slot.key.clone(),
            write: Box::new(move |actions| {
                slot.change(Outcome::returned(&output, actions).hiding(secrets.as_deref()))
            }),
        }
    }

    pub(super) async fn record(&self, result: Result<&Output, &ToolError>) {
        let outcome = Outcome::of(result).hiding(self.secrets.as_deref());
        self.finish(self.slot.change(outcome)).await;
    }

    /// Frees the key of a call that is known to have done nothing.
    pub(super) async fn release(&self) {
        self.finish(Ok(Change::Remove(self.slot.key.clone()))).await;
    }

    /// Counts a stored result, and makes room for it if the store is in memory. The keys of the
    /// oldest results stay used, so their calls still never run again.
    pub(super) async fn make_room(&self, output: &Output, kept: &KeptResults) {
        let state = output.actions().state_delta.values();
        let size = output.size() + state.map(|value| value.json().len()).sum::<usize>();
        if self.store.is_durable() || size <= SMALL_RESULT_BYTES {
            return;
        }
        for slot in kept.add(self.slot.clone(), size) {
            let keys = vec![slot.key.clone()];
            let plan = move |found: Vec<Option<Vec<u8>>>| Ok((slot.forget_result(&found[0])?, ()));
            if let Err(error) = self.store.transact(keys, plan).await {
                tracing::warn!(%error, "the result of an old call was not dropped");
            }
        }
    }

    /// The caller still gets its result if this fails, and a repeat gets "outcome unknown".
    async fn finish(&self, change: Result<Change, ToolError>) {
        if let Err(error) = async { self.store.write(change?).await }.await {
            tracing::warn!(%error, "the outcome of a call with an idempotency key was not stored");
        }
    }

    fn replay(&self, stored: &[u8]) -> Result<Output, ToolError> {
        let record = Record::read(stored)?;
        let key = excerpt(self.key(), 100);
        if *record.call != *self.slot.call && record.call != self.plain_hash {
            let message = format!(
                "the idempotency key {key:?} was already used with another tool or other arguments"
            );
            return Err(ToolError::new(ErrorKind::Conflict, message).with_effect(Effect::Nothing));
        }
        record.outcome.into_result().unwrap_or_else(|| {
            Err(ToolError::new(
                ErrorKind::OutcomeUnknown,
                format!(
                    "outcome unknown: the call with the idempotency key {key:?} was cut off, or is still running \
                     elsewhere. It will not be run again; find out whether it took effect before using a new key"
                ),
            ))
        })
    }
}

impl ToolContext {
    /// Whether this user's call with that idempotency key is still running, or ended without a known outcome.
    ///
    /// # Errors
    /// When the store fails.
    pub async fn is_outcome_unknown(&self, idempotency_key: &str) -> Result<bool, ToolError> {
        let key = Key::new(
            Kind::Call,
            self.caller().owner(Scope::User)?,
            idempotency_key,
        )?;
        let Some(stored) = self.store.get(&key).await? else {
            return Ok(false);
        };
        Ok(match Record::read(&stored)?.outcome {
            Outcome::Started => true,
            Outcome::Failed(error) => error.kind() == ErrorKind::OutcomeUnknown,
            Outcome::Returned { .. } => false,
        })
    }
}

impl Record {
    fn read(stored: &[u8]) -> Result<Self, ToolError> {
        serde_json::from_slice(stored)
            .map_err(|error| failure("the record of an earlier call is damaged").with_source(error))
    }
}

impl Slot {
    fn change(&self, outcome: Outcome) -> Result<Change, ToolError> {
        let call = self.call.to_string();
        let record = serde_json::to_vec(&Record { call, outcome })
            .map_err(|error| failure("a call's outcome cannot be stored").with_source(error))?;
        Ok(Change::put(self.key.clone(), record).expiring_in(self.lifetime))
    }

    /// Replaces the result, unless the key has since expired or gone to another call.
    fn forget_result(&self, stored: &Option<Vec<u8>>) -> Result<Vec<Change>, ToolError> {
        match stored.as_deref().map(Record::read).transpose()? {
            Some(Record {
                call,
                outcome: Outcome::Returned { .. },
            }) if *call == *self.call => {
                let message = "the call with this idempotency key succeeded and will not be run again, but its \
                               result is no longer kept: a store in memory holds only the latest results";
                let error = ToolError::new(ErrorKind::LimitExceeded, message);
                let outcome = Outcome::Failed(error.with_effect(Effect::Done));
                Ok(vec![self.change(outcome)?])
            }
            _ => Ok(Vec::new()),
        }
    }
}

impl KeptResults {
    /// Returns the results that no longer fit.
    fn add(&self, slot: Slot, size: usize) -> Vec<Slot> {
        let (results, total) = &mut *locked(&self.0);
        results.push_back((slot, size));
        *total += size;
        let mut dropped = Vec::new();
        while let Some((slot, size)) = results.pop_front_if(|_| *total > MAX_RESULT_BYTES_IN_MEMORY)
        {
            *total -= size;
            dropped.push(slot);
        }
        dropped
    }
}
