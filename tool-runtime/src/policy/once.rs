//! Runs a call at most once for its idempotency key.
//!
//! The key's record says "started" before the tool runs, and gets the result afterwards. One that
//! still says "started" is the trace of a call that was cut off.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{CallInfo, Environment};
use crate::context::{Receipt, Scope};
use crate::error::{ErrorKind, ToolError, excerpt};
use crate::output::{Actions, Content, Output};
use crate::store::{Change, Key, Kind, Store, Turn, failure};

#[derive(Serialize, Deserialize)]
struct Record {
    /// Stands for the tool and its arguments.
    call: String,
    outcome: Outcome,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Outcome {
    Started,
    Returned {
        json: String,
        blocks: Vec<Content>,
        actions: Actions,
    },
    Failed(ToolError),
}

/// One call's hold on its key.
pub(super) struct Once {
    store: Store,
    slot: Slot,
    /// Repeats within this process wait for the first call, and then replay it.
    turn: Turn,
}

#[derive(Clone)]
struct Slot {
    key: Key,
    call: Arc<str>,
    lifetime: Duration,
}

impl Once {
    pub(super) fn new(
        key: &str,
        call: CallInfo<'_>,
        arguments: &str,
        environment: &Environment,
    ) -> Result<Self, ToolError> {
        if key.trim().is_empty() {
            return Err(ToolError::failed("the idempotency key is empty"));
        }
        let store = environment.store.clone();
        let key = Key::new(Kind::Call, call.caller.owner(Scope::User)?, key)?;
        let turn = store.turns().join(format!("{key:?}"));
        let call = store
            .backend()
            .conceal(format!("{}{arguments}", call.tool.name))
            .into();
        Ok(Self {
            slot: Slot {
                key,
                call,
                lifetime: environment.operator.key_lifetime(),
            },
            store,
            turn,
        })
    }

    pub(super) async fn wait(&self) {
        self.turn.wait().await;
    }

    /// The output of an earlier call with this key. Its error, if it had one, is this call's.
    pub(super) async fn earlier(&self) -> Result<Option<Output>, ToolError> {
        let stored = self.store.get(&self.slot.key).await?;
        stored.map(|stored| self.replay(&stored)).transpose()
    }

    /// As [`earlier`](Self::earlier), but if there was no such call, records that this one has started.
    pub(super) async fn claim(&self) -> Result<Option<Output>, ToolError> {
        let stored = self
            .store
            .put_if_absent(self.slot.change(Outcome::Started)?)
            .await?;
        stored.map(|stored| self.replay(&stored)).transpose()
    }

    /// Stores `output` within the commit of the call's writes.
    pub(super) fn receipt(&self, output: &Output) -> Receipt {
        let (slot, output) = (self.slot.clone(), output.clone());
        Receipt {
            key: slot.key.clone(),
            write: Box::new(move |actions| slot.change(returned(&output, actions))),
        }
    }

    pub(super) async fn record(&self, result: Result<&Output, &ToolError>) {
        let outcome = match result {
            Ok(output) => returned(output, output.actions()),
            Err(error) => Outcome::Failed(error.clone()),
        };
        self.finish(self.slot.change(outcome)).await;
    }

    /// Frees the key of a call that is known to have done nothing.
    pub(super) async fn release(&self) {
        self.finish(Ok(Change::Remove(self.slot.key.clone()))).await;
    }

    /// The caller still gets its result if this fails, and a repeat gets "outcome unknown".
    async fn finish(&self, change: Result<Change, ToolError>) {
        if let Err(error) = async { self.store.write(change?).await }.await {
            tracing::warn!(%error, "the outcome of a call with an idempotency key was not stored");
        }
    }

    fn replay(&self, stored: &[u8]) -> Result<Output, ToolError> {
        let record: Record = serde_json::from_slice(stored).map_err(|error| {
            failure("the record of an earlier call is damaged").with_source(error)
        })?;
        let key = excerpt(&self.slot.key.name, 100);
        if *record.call != *self.slot.call {
            let message = format!(
                "the idempotency key {key:?} was already used with another tool or other arguments"
            );
            return Err(ToolError::new(ErrorKind::Conflict, message));
        }
        match record.outcome {
            Outcome::Returned {
                json,
                blocks,
                actions,
            } if blocks.is_empty() => Ok(Output::from_json(json).with_actions(actions)),
            Outcome::Returned {
                json,
                blocks,
                actions,
            } => Ok(Output::from_json(json)
                .with_blocks(blocks)
                .with_actions(actions)),
            Outcome::Failed(error) => Err(error),
            Outcome::Started => Err(ToolError::new(
                ErrorKind::OutcomeUnknown,
                format!(
                    "outcome unknown: the call with the idempotency key {key:?} was cut off, or is still running \
                     elsewhere. It will not be run again; find out whether it took effect before using a new key"
                ),
            )),
        }
    }
}

impl Slot {
    fn change(&self, outcome: Outcome) -> Result<Change, ToolError> {
        let record = serde_json::to_vec(&Record {
            call: self.call.to_string(),
            outcome,
        })
        .map_err(|error| failure("a call's outcome cannot be stored").with_source(error))?;
        Ok(Change::put(self.key.clone(), record).expiring_in(self.lifetime))
    }
}

fn returned(output: &Output, actions: &Actions) -> Outcome {
    Outcome::Returned {
        json: output.structured().unwrap_or_default().to_owned(),
        blocks: output.blocks().to_vec(),
        actions: actions.clone(),
    }
}
