//! Group commit: the writes that arrive during one commit share the next, and its sync.
//!
//! A plan can run only once, so it is never shown a write that may yet fail on its own. A group
//! therefore goes in rounds of writes that share no key. If the shared transaction fails, each
//! write gets one of its own, and only the one at fault fails again.

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

use sqlx::SqliteConnection;
use tokio::sync::mpsc::error::TrySendError;
use tokio::sync::{mpsc, oneshot};

use super::SqliteFile;
use super::batch::{self, Found, SMALL_BYTES};
use crate::error::ToolError;
use crate::store::sql::{
    Dialect, Fences, InUse, Pools, SqlStore, queries, transaction, within_timeout,
};
use crate::store::{Change, Key, Plan, Queues, failure};
use crate::sync::locked;

const MOST_WRITES: usize = 256;
/// A write with more keys than this has a transaction of its own.
const MOST_KEYS: usize = 64;

type Values = Vec<Option<Vec<u8>>>;

#[derive(Default)]
pub(super) struct Groups {
    /// The way into the newest group, which closes when its turn comes.
    newest: Mutex<Option<mpsc::Sender<Write>>>,
    turn: Arc<tokio::sync::Mutex<()>>,
}

struct Write {
    keys: Vec<Key>,
    fences: Fences<SqliteFile>,
    stage: Stage,
    reply: oneshot::Sender<Result<(), ToolError>>,
}

enum Stage {
    Waiting(Plan),
    /// Its plan has read these values and asked for these changes, which are not yet committed.
    Planned(Values, Vec<Change>),
    Ended(Result<(), ToolError>),
    /// Its plan or its own transaction is running.
    Running,
}

/// Adds a write to a group, and waits until it is durable or has failed.
pub(super) async fn submit(
    store: &SqlStore<SqliteFile>,
    keys: Vec<Key>,
    plan: Plan,
    fences: Fences<SqliteFile>,
) -> Result<(), ToolError> {
    let pools = store.open().await?;
    fences.check_released().await?;
    let (reply, outcome) = oneshot::channel();
    let stage = Stage::Waiting(Box::new(|found| {
        catch_unwind(AssertUnwindSafe(|| plan(found)))
            .unwrap_or_else(|_| Err(failure("a write to the store panicked, and was not stored")))
    }));
    join(
        store,
        pools,
        Write {
            keys,
            fences,
            stage,
            reply,
        },
    );
    outcome.await.map_err(|_| cut_off())?
}

fn cut_off() -> ToolError {
    failure("a write to the store was cut off")
}

fn join(store: &SqlStore<SqliteFile>, pools: InUse<SqliteFile>, write: Write) {
    let groups = &store.dialect.groups;
    let mut newest = locked(&groups.newest);
    let first = match &*newest {
        None => write,
        Some(group) => match group.try_send(write) {
            Ok(()) => return,
            Err(TrySendError::Full(write) | TrySendError::Closed(write)) => write,
        },
    };
    let (entrance, mut others) = mpsc::channel(MOST_WRITES - 1);
    *newest = Some(entrance);
    drop(newest);
    let (turn, sweeps) = (groups.turn.clone(), store.sweep.is_due());
    // A task of its own, so that a caller who gives up cannot cut it short.
    tokio::spawn(async move {
        let mut writes = vec![first];
        let ended = within_timeout(async {
            let _turn = turn.lock().await;
            close(&mut others, &mut writes).await;
            if sweeps && let Err(error) = sweep(&pools).await {
                tracing::warn!(%error, "expired records were not cleared");
            }
            commit(&pools, &mut writes).await;
            Ok(())
        })
        .await;
        close(&mut others, &mut writes).await;
        let intact = SqliteFile::check(&pools.files);
        // Whoever is answered may drop the store, and expect its file to be closed.
        drop(pools);
        for Write {
            fences,
            stage,
            reply,
            ..
        } in writes
        {
            drop(fences);
            let outcome = match stage {
                Stage::Ended(outcome) => outcome,
                _ => Err(ended.clone().err().unwrap_or_else(cut_off)),
            };
            let _ = reply.send(outcome.and_then(|()| intact.clone()));
        }
    });
}

/// Lets nobody else into a group, and collects those who have entered.
async fn close(entered: &mut mpsc::Receiver<Write>, writes: &mut Vec<Write>) {
    entered.close();
    while entered.recv_many(writes, MOST_WRITES).await > 0 {}
}

async fn sweep(pools: &Pools<SqliteFile>) -> Result<u64, ToolError> {
    queries::clear_expired::<SqliteFile>(&mut pools.writers.acquire().await?.connection).await
}

/// Ends every one of `writes`.
async fn commit(pools: &Pools<SqliteFile>, writes: &mut [Write]) {
    let shared = match writes {
        [_] => Ok(()),
        _ => commit_together(pools, writes).await,
    };
    for write in writes {
        let plan: Plan = match (std::mem::replace(&mut write.stage, Stage::Running), &shared) {
            (Stage::Waiting(plan), _) => plan,
            (Stage::Planned(read, changes), Err(error)) => {
                let error = error.clone();
                Box::new(move |found| {
                    if found == read {
                        Ok(changes)
                    } else {
                        Err(error)
                    }
                })
            }
            (ended, _) => {
                write.stage = ended;
                continue;
            }
        };
        let alone = Queues::default();
        write.stage =
            Stage::Ended(transaction::run(pools, &alone, &write.keys, plan, &write.fences).await);
    }
}

/// Leaves waiting the writes that are too large to share, and those behind them on the same keys.
async fn commit_together(pools: &Pools<SqliteFile>, writes: &mut [Write]) -> Result<(), ToolError> {
    let mut lease = pools.writers.acquire().await?;
    let mut shared =
        transaction::begin::<SqliteFile>(&mut lease.connection, SqliteFile::BEGIN).await?;
    let mut left: Vec<_> = writes.iter_mut().collect();
    let mut barred = HashSet::new();
    while !left.is_empty() {
        let mut round = next_round(&mut left, &mut barred);
        plan(&mut shared, &mut round).await?;
        store(&mut shared, &mut round).await?;
        // A large value may be what fills the disk at the commit, so nothing is built on it.
        for write in round.iter().filter(|write| write.is_large()) {
            barred.extend(write.keys.iter().cloned());
        }
    }
    shared.commit().await.map_err(transaction::in_doubt)?;
    for write in writes {
        if matches!(write.stage, Stage::Planned(..)) {
            write.stage = Stage::Ended(Ok(()));
        }
    }
    Ok(())
}

/// Takes the writes that have no earlier one left on any of their keys.
fn next_round<'a>(left: &mut Vec<&'a mut Write>, barred: &mut HashSet<Key>) -> Vec<&'a mut Write> {
    left.retain(|write| {
        let shares =
            write.keys.len() <= MOST_KEYS && !write.keys.iter().any(|key| barred.contains(key));
        if !shares {
            barred.extend(write.keys.iter().cloned());
        }
        shares
    });
    let mut taken = HashSet::new();
    let is_first = Vec::from_iter(left.iter().map(|write| {
        let is_first = !write.keys.iter().any(|key| taken.contains(key));
        taken.extend(&write.keys);
        is_first
    }));
    let mut is_first = is_first.into_iter();
    left.extract_if(.., |_| is_first.next() == Some(true))
        .collect()
}

async fn plan(link: &mut SqliteConnection, round: &mut [&mut Write]) -> Result<(), ToolError> {
    let keys = Vec::from_iter(round.iter().flat_map(|write| &write.keys));
    let mut found = batch::read(link, &keys).await?.into_iter();
    for write in round {
        let found = Vec::from_iter(found.by_ref().take(write.keys.len()));
        let small = |found| match found {
            Found::Nothing => Some(None),
            Found::Small(value) => Some(Some(value)),
            Found::Large => None,
        };
        let Some(read) = found.into_iter().map(small).collect::<Option<Values>>() else {
            continue;
        };
        let held = write.fences.check_held(link).await;
        if let Stage::Waiting(plan) = std::mem::replace(&mut write.stage, Stage::Running) {
            write.stage = match held.and_then(|()| plan(read.clone())) {
                Ok(changes) => Stage::Planned(read, changes),
                Err(error) => Stage::Ended(Err(error)),
            };
        }
    }
    Ok(())
}

async fn store(link: &mut SqliteConnection, round: &mut [&mut Write]) -> Result<(), ToolError> {
    let all = Vec::from_iter(round.iter().flat_map(|write| write.changes()));
    if all.is_empty() || batch::write(link, &all).await?.is_ok() {
        return Ok(());
    }
    for write in round {
        if let Err(error) = batch::write(link, &Vec::from_iter(write.changes())).await? {
            write.stage = Stage::Ended(Err(error));
        }
    }
    Ok(())
}

impl Write {
    fn changes(&self) -> &[Change] {
        match &self.stage {
            Stage::Planned(_, changes) => changes,
            _ => &[],
        }
    }

    /// Whether, after its round, it was found to read or to write too much.
    fn is_large(&self) -> bool {
        let bytes = self.changes().iter().map(|change| match change {
            Change::Put { value, .. } => value.len(),
            Change::Remove(_) => 0,
        });
        matches!(self.stage, Stage::Waiting(_)) || bytes.sum::<usize>() > SMALL_BYTES
    }
}
