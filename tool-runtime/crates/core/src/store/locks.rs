//! Named locks: their order within a process, and each user's share of them.

use std::fmt;
use std::sync::Arc;

use super::{Fence, Held, Key, Kind, Owner, Store};
use crate::error::{ErrorKind, ToolError};

/// How many locks one user may hold in a process. A PostgreSQL server whose lock table is full
/// fails everyone's writes.
pub(super) const CAPACITY: usize = 2048;

/// A named lock, held until this is dropped or its process dies.
#[must_use = "the lock is released when this is dropped"]
pub struct Lock {
    _guards: Held,
}

impl Lock {
    /// Drops `guard` along with the lock.
    pub(crate) fn with(self, guard: impl Send + Sync + 'static) -> Self {
        Self {
            _guards: Box::new((guard, self)),
        }
    }
}

impl fmt::Debug for Lock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lock").finish_non_exhaustive()
    }
}

impl Store {
    /// Takes a lock on behalf of `user`.
    pub(crate) async fn lock(
        &self,
        name: &str,
        user: &str,
    ) -> Result<(Lock, Option<Arc<dyn Fence>>), ToolError> {
        let name = Key::new(Kind::Journal, Owner::default(), name)?.name;
        // Queueing here first keeps this process's order, and sends the backend one waiter a name.
        let turn = self.queues().join(format!("lock\0{name}"));
        turn.wait().await;
        // Waiting for room could deadlock calls that already hold a lock.
        let share = self.0.lock_shares.try_take(user, 1).ok_or_else(|| {
            let message = "too many named locks are in use; try again when some have been released";
            ToolError::new(ErrorKind::LimitExceeded, message)
        })?;
        let (held, fence) = self.backend().lock_fenced(name).await?;
        let _guards = Box::new((held, share, turn));
        Ok((Lock { _guards }, fence))
    }
}
