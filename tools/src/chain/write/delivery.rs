//! Keeping a payment on record until its result has been passed on.

use std::sync::Arc;

use tokio::sync::Mutex;
use tool_runtime::{Caller, Store, ToolContext, ToolError};

use super::outbox::{Parked, save};

/// For a host that makes one call and can tell when its result has been handed over.
///
/// A payment's record normally goes just before the tool returns, so a crash in the moment after
/// makes its retry look like a new payment. With a `Delivery`, the record stays and the account
/// stays locked until [`acknowledge`](Self::acknowledge). Clones are the same delivery.
#[derive(Clone, Default)]
pub struct Delivery(Arc<Mutex<Option<Parked>>>);

impl Delivery {
    pub(super) async fn hold(&self, outbox: Parked) {
        *self.0.lock().await = Some(outbox);
    }

    /// Says that the caller has the result. `store` is the registry's.
    pub async fn acknowledge(&self, store: Store) -> Result<(), ToolError> {
        let Some(outbox) = self.0.lock().await.take() else {
            return Ok(());
        };
        save(
            &ToolContext::on_store(store, Caller::new()),
            &outbox.key,
            &outbox.remaining,
        )
        .await
    }
}

impl std::fmt::Debug for Delivery {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Delivery").finish_non_exhaustive()
    }
}
