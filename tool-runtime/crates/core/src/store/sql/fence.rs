//! Ties a call's writes to the named locks that it has taken.

use std::any::Any;
use std::sync::{Arc, Weak};

use tokio::sync::watch;

use super::{Dialect, Link};
use crate::error::{ToolError, excerpt};
use crate::store::{Fence, failure};

/// Is sent `true` when a lock is released in good order. Dropping it unused reports a loss.
pub(super) type Kept = watch::Sender<bool>;

/// One holder's time with a lock.
pub(super) struct Tenure<D: Dialect> {
    pub(super) name: String,
    pub(super) lock: Weak<D::Lock>,
    pub(super) kept: watch::Receiver<bool>,
}

impl<D: Dialect> Fence for Tenure<D> {
    fn was_kept(&self) -> bool {
        *self.kept.borrow()
    }
}

impl<D: Dialect> Tenure<D> {
    fn lost(&self) -> ToolError {
        failure(format!(
            "this call lost the lock {:?}, which another may have taken since, so the write was not stored",
            excerpt(&self.name, 100)
        ))
    }
}

type HeldLock<D> = (Arc<Tenure<D>>, Arc<<D as Dialect>::Lock>);

/// The locks that one write depends on.
///
/// It keeps those that are still held. A holder that is cut off may leave a write in flight, and
/// the next holder must see it.
pub(in crate::store) struct Fences<D: Dialect> {
    held: Vec<HeldLock<D>>,
    released: Vec<Arc<Tenure<D>>>,
}

impl<D: Dialect> Fences<D> {
    pub(super) fn new(fences: Vec<Arc<dyn Fence>>) -> Self {
        let (mut held, mut released) = (Vec::new(), Vec::new());
        let tenures = fences
            .into_iter()
            .flat_map(|fence| (fence as Arc<dyn Any + Send + Sync>).downcast::<Tenure<D>>());
        for tenure in tenures {
            match tenure.lock.upgrade() {
                Some(lock) => held.push((tenure, lock)),
                None => released.push(tenure),
            }
        }
        Self { held, released }
    }

    /// Waits to hear that each lock already released was held until then.
    pub(super) async fn check_released(&self) -> Result<(), ToolError> {
        for tenure in &self.released {
            if tenure.kept.clone().wait_for(|&kept| kept).await.is_err() {
                return Err(tenure.lost());
            }
        }
        Ok(())
    }

    /// Checks the other locks from within the write's transaction.
    pub(super) async fn check_held(&self, transaction: &mut Link<D>) -> Result<(), ToolError> {
        if self.held.is_empty() {
            return Ok(());
        }
        let locks = Vec::from_iter(self.held.iter().map(|(_, lock)| &**lock));
        match D::first_lost(transaction, &locks).await? {
            Some(place) => Err(self.held[place].0.lost()),
            None => Ok(()),
        }
    }
}
