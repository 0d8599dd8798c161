//! The named locks of one call, and the writes that depend on them.

use std::future::poll_fn;
use std::sync::{Arc, Mutex};
use std::task::Poll;

use super::ToolContext;
use crate::error::{ToolError, excerpt};
use crate::future::yield_once;
use crate::store::{Change, Fence, Key, Lock};
use crate::sync::locked;

impl ToolContext {
    /// Waits for the lock of this name, which every app and process on the same store respects.
    ///
    /// It guards the journal and the outside world. State needs none: it is committed after the
    /// tool returns, and looks after itself. A timeout names the lock that was being waited for.
    ///
    /// If the lock is lost, as when its connection to PostgreSQL is cut, the call's journal writes
    /// and its commit fail from then on.
    ///
    /// # Errors
    /// At once, if this call or one that it is nested in already holds the lock. Concurrent branches
    /// take turns instead, provided that they ask together or are polled apart, as tasks and the
    /// members of a `FuturesUnordered` are. A branch of a `join!` that asks later cannot be told
    /// from the holder.
    pub async fn lock(&self, name: &str) -> Result<Lock, ToolError> {
        let branch = current_branch().await;
        // Beyond a thread of its own, a call's waker says nothing of which branch made it.
        let mut own_branch = Some(branch);
        let is_held = self.run.lineage().any(|run| {
            let is_held = run
                .status
                .with_locks(|locks| locks.is_held_by(name, own_branch));
            own_branch.take_if(|_| run.is_blocking());
            is_held
        });
        if is_held {
            return Err(ToolError::failed(format!(
                "this call already holds the lock {:?}, and would wait for itself",
                excerpt(name, 100)
            )));
        }
        let claim = ClaimGuard::new(self.run.status.locks(), name, branch);
        let (lock, fence) = self.store.lock(name, self.caller.user_id()).await?;
        // Lets the other branches of a `join!` ask before the lock counts as held.
        yield_once().await;
        claim.grant(current_branch().await, fence);
        Ok(lock.with(claim))
    }

    /// A transaction that fails if this call, or one that it is nested in, has lost a lock.
    pub(super) async fn transact<T: Send + 'static>(
        &self,
        keys: Vec<Key>,
        plan: impl FnOnce(Vec<Option<Vec<u8>>>) -> Result<(Vec<Change>, T), ToolError> + Send + 'static,
    ) -> Result<T, ToolError> {
        let runs = self.run.lineage();
        let fences =
            Vec::from_iter(runs.flat_map(|run| run.status.with_locks(|locks| locks.fences())));
        let outcome = self.store.transact_fenced(keys, plan, fences).await;
        if outcome.is_err() {
            self.run.status.with_locks(|locks| {
                for claim in &mut locks.claims {
                    claim.saw_failure = true;
                }
            });
        }
        outcome
    }

    /// Keeps locks that were lost in finished work from failing the next.
    pub(super) fn forget_released_locks(&self) {
        self.run.status.with_locks(|locks| {
            locks.claims.retain(|claim| claim.stage != Stage::Released);
        });
    }
}

/// The locks that a call has asked for.
#[derive(Default)]
pub(crate) struct Locks {
    claims: Vec<Claim>,
    last_id: u64,
}

struct Claim {
    id: u64,
    name: String,
    stage: Stage,
    branch: Branch,
    /// Whether several branches that share a waker are known to be taking turns at this lock.
    has_siblings: bool,
    /// Whether a write has failed since the lock was asked for.
    saw_failure: bool,
    fence: Option<Arc<dyn Fence>>,
}

impl Claim {
    fn is_for(&self, name: &str, branch: Branch) -> bool {
        self.name == name && self.branch == branch && self.stage != Stage::Released
    }
}

#[derive(PartialEq)]
enum Stage {
    Awaited,
    Held,
    /// The guard is gone, but the lock may turn out to have been lost before that.
    Released,
}

/// The address of a waker. Code that runs in sequence has one; so do the branches of a `join!`.
type Branch = usize;

async fn current_branch() -> Branch {
    poll_fn(|task| Poll::Ready(task.waker().data().addr())).await
}

impl Locks {
    pub(super) fn are_in_use(&self) -> bool {
        self.claims
            .iter()
            .any(|claim| claim.stage != Stage::Released)
    }

    /// A lock that the call is waiting for.
    pub(crate) fn awaited(&self) -> Option<&str> {
        let mut claims = self.claims.iter();
        let claim = claims.find(|claim| claim.stage == Stage::Awaited)?;
        Some(&claim.name)
    }

    fn fences(&self) -> Vec<Arc<dyn Fence>> {
        let fences = self.claims.iter().filter_map(|claim| claim.fence.clone());
        fences.collect()
    }

    /// By `branch`, or with none, by any.
    fn is_held_by(&self, name: &str, branch: Option<Branch>) -> bool {
        self.claims.iter().any(|claim| {
            claim.is_for(name, branch.unwrap_or(claim.branch))
                && claim.stage == Stage::Held
                && !claim.has_siblings
        })
    }

    fn claim(&mut self, name: &str, branch: Branch) -> u64 {
        // A call that was told of a loss may take the lock again and start over.
        self.claims.retain(|claim| {
            let starts_over = claim.saw_failure && claim.name == name;
            claim.stage != Stage::Released
                || !starts_over && claim.fence.as_ref().is_some_and(|fence| !fence.was_kept())
        });
        let mut has_siblings = false;
        for other in &mut self.claims {
            if other.is_for(name, branch) {
                (other.has_siblings, has_siblings) = (true, true);
            }
        }
        self.last_id += 1;
        self.claims.push(Claim {
            id: self.last_id,
            name: name.to_owned(),
            stage: Stage::Awaited,
            branch,
            has_siblings,
            saw_failure: false,
            fence: None,
        });
        self.last_id
    }
}

/// Ends a claim when the wait is given up or the lock is dropped.
struct ClaimGuard {
    locks: Arc<Mutex<Locks>>,
    id: u64,
}

impl ClaimGuard {
    fn new(locks: &Arc<Mutex<Locks>>, name: &str, branch: Branch) -> Self {
        let id = locked(locks).claim(name, branch);
        let locks = locks.clone();
        Self { locks, id }
    }

    fn grant(&self, branch: Branch, fence: Option<Arc<dyn Fence>>) {
        self.edit(|claim| (claim.stage, claim.branch, claim.fence) = (Stage::Held, branch, fence));
    }

    fn edit(&self, change: impl FnOnce(&mut Claim)) {
        let claims = &mut locked(&self.locks).claims;
        if let Some(claim) = claims.iter_mut().find(|claim| claim.id == self.id) {
            change(claim);
        }
    }
}

impl Drop for ClaimGuard {
    fn drop(&mut self) {
        self.edit(|claim| claim.stage = Stage::Released);
    }
}
