//! The lock on the account, which goes to urgent writes first.

use tool_runtime::ToolError;
use tool_runtime::store::Lock;

use super::Writer;
use super::outbox::OUTBOX;

const ROUTINE: &str = "routine-writes";
const URGENT: &str = "urgent-writes";

/// The right to sign for the account, across every process on the store.
pub(super) struct AccountLock {
    _account: Lock,
    _queue: Lock,
}

impl Writer<'_> {
    /// Each kind of write has a queue, and only its first waits for the account. A routine write
    /// also passes through the urgent queue, so it cannot overtake one that is waiting there.
    pub(super) async fn lock_account(self, is_urgent: bool) -> Result<AccountLock, ToolError> {
        let queue = self.lock(if is_urgent { URGENT } else { ROUTINE }).await?;
        if !is_urgent {
            drop(self.lock(URGENT).await?);
        }
        Ok(AccountLock {
            _account: self.lock(OUTBOX).await?,
            _queue: queue,
        })
    }

    async fn lock(self, kind: &str) -> Result<Lock, ToolError> {
        self.ctx.lock(&self.key(kind)).await
    }
}
