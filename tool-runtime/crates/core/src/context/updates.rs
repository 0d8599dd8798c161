//! A call's word that it has changed a resource.

use super::ToolContext;
use crate::sync::locked;

impl ToolContext {
    /// Tells the subscribers of `uri` that it has changed, once this call has succeeded and its
    /// writes are stored.
    pub fn resource_updated(&self, uri: impl Into<String>) {
        let (uri, mut updated) = (uri.into(), locked(&self.staged.updated));
        if !updated.contains(&uri) {
            updated.push(uri);
        }
    }

    /// The call's work is done and stored, so a failure here does not fail it.
    pub(super) async fn announce(&self, uris: &[String]) {
        if let Err(error) = self.store.announce(uris).await {
            tracing::warn!(%error, "could not tell other processes that a resource has changed");
        }
    }
}
