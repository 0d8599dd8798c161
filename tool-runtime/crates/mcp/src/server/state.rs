//! What all of a running server's requests share, and its shutdown.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::SetOnce;
use tokio::time::timeout;
use tokio_util::task::TaskTracker;
use tool_runtime_core::frontend::FairShare;
use tool_runtime_core::{Caller, Registry};

use super::elicitation::SuspendedCalls;
use super::listing::Listings;
use super::peer::Peer;
use super::relay::Relay;
use super::settings::Server;
use super::snapshot::Snapshots;
use super::subscriptions::Subscriptions;

/// What a message may hold besides its arguments.
const ENVELOPE_BYTES: usize = 64 << 10;
const MAX_BATCHED_BYTES: usize = 64 << 20;
/// How long cancelled calls get to record what they have done.
const CANCELLATION_TIME: Duration = Duration::from_secs(3);

/// A running server.
pub(crate) struct Dispatcher {
    pub(super) server: Server,
    pub(super) relay: Arc<Relay>,
    pub(super) suspended: SuspendedCalls,
    pub(super) subscriptions: Subscriptions,
    pub(super) listings: Listings,
    pub(super) snapshots: Snapshots,
    /// Results that are waiting for the rest of their batch.
    pub(super) batched_bytes: FairShare,
    /// Work that shutdown waits for. Transports spawn every reply that must wait here.
    pub(crate) tasks: TaskTracker,
    /// Set when shutdown starts.
    pub(crate) closing: SetOnce<()>,
    /// Set when running calls are to be cancelled.
    pub(crate) abandoned: SetOnce<()>,
}

impl Dispatcher {
    /// `replicated` says whether a client's next message may reach another process.
    pub(crate) fn new(server: Server, replicated: bool) -> Arc<Self> {
        let store = server.registry.store();
        Arc::new(Self {
            relay: Arc::new(Relay::new(
                (replicated && store.is_durable()).then(|| store.clone()),
            )),
            suspended: SuspendedCalls::new(store.clone()),
            subscriptions: Subscriptions::new(replicated.then(|| store.clone())),
            batched_bytes: FairShare::new(
                MAX_BATCHED_BYTES.max(server.registry.limits().result_bytes),
            ),
            server,
            listings: Listings::default(),
            snapshots: Snapshots::default(),
            tasks: TaskTracker::new(),
            closing: SetOnce::new(),
            abandoned: SetOnce::new(),
        })
    }

    pub(crate) fn registry(&self) -> &Registry {
        &self.server.registry
    }

    pub(crate) fn caller(&self) -> &Caller {
        &self.server.caller
    }

    pub(crate) fn max_message_bytes(&self) -> usize {
        self.registry()
            .limits()
            .argument_bytes
            .saturating_add(ENVELOPE_BYTES)
    }

    /// Completes when nothing more will be heard from the peer.
    pub(super) async fn parting(&self, peer: &Peer) {
        tokio::select! {
            _ = peer.gone.wait() => {}
            _ = self.closing.wait() => {}
        }
    }

    /// Ends subscriptions and open questions, lets calls finish, and cancels those that do not.
    pub(crate) async fn drain(&self) {
        let _ = self.closing.set(());
        self.tasks.close();
        if timeout(self.server.drain_time, self.tasks.wait())
            .await
            .is_err()
        {
            let _ = self.abandoned.set(());
            if timeout(CANCELLATION_TIME, self.tasks.wait()).await.is_err() {
                tracing::warn!(
                    requests = self.tasks.len(),
                    "shutting down with requests unanswered"
                );
            }
        }
    }
}
