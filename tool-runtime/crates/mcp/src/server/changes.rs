//! Telling clients that the list of tools has changed.

use std::sync::Arc;

use serde_json::{Value, json};
use tool_runtime_core::json::Node;

use super::fault::{Fault, FaultKind};
use super::id::Id;
use super::peer::Peer;
use super::relay::{self, Topic};
use super::reply::{Body, Outcome, Reply};
use super::request::Request;
use super::state::Dispatcher;

/// A subscription is not a call, so the registry's limit on calls in flight does not bound it.
const MAX_OPEN_REQUESTS: usize = 8192;

impl Dispatcher {
    /// The legacy way: unasked, once the peer has shaken hands, for as long as it stays.
    pub(crate) fn push_changes(
        self: &Arc<Self>,
        peer: &Arc<Peer>,
    ) -> impl Future<Output = ()> + use<> {
        self.announce(peer, |peer| peer.handshake().map(|_| json!({})))
    }

    /// The modern way: `subscriptions/listen`.
    pub(super) fn listen(
        self: &Arc<Self>,
        peer: &Arc<Peer>,
        id: &Id,
        request: &Request<'_>,
    ) -> Result<Outcome, Fault> {
        if self.tasks.len() >= MAX_OPEN_REQUESTS {
            return Err(Fault::new(
                FaultKind::Internal,
                format!("{MAX_OPEN_REQUESTS} requests are open already"),
            ));
        }
        let filter = request
            .param("notifications")
            .and_then(|filter| filter.get("toolsListChanged"));
        let wanted = filter.is_some_and(|value| value.node() == Node::True);
        let tag = json!({ "io.modelcontextprotocol/subscriptionId": id });
        let params = wanted.then(|| json!({ "_meta": tag }));
        let announcing = self.announce(peer, move |_| params.clone());
        peer.outbox.send(&json!({
            "jsonrpc": "2.0",
            "method": "notifications/subscriptions/acknowledged",
            "params": {
                "_meta": tag,
                "notifications": if wanted { json!({ "toolsListChanged": true }) } else { json!({}) },
            },
        }));
        let cancelled = relay::cancellation(self.relay.expect(Topic::Cancellation, peer, id));
        let id = id.clone();
        Ok(Outcome::later(async move {
            tokio::select! {
                () = cancelled => None,
                () = announcing => Some(Reply::Result(id, Body::Json(json!({ "resultType": "complete", "_meta": tag })))),
            }
        }))
    }

    /// Sends a notification with `params` for each change from now until the peer or server leaves.
    fn announce<P>(
        self: &Arc<Self>,
        peer: &Arc<Peer>,
        params: P,
    ) -> impl Future<Output = ()> + use<P>
    where
        P: Fn(&Peer) -> Option<Value>,
    {
        let (dispatcher, peer) = (self.clone(), peer.clone());
        let mut changes = self.server.registry.version();
        async move {
            loop {
                tokio::select! {
                    // Changes first, so that the last one before shutdown is still announced.
                    biased;
                    Ok(()) = changes.changed() => {}
                    () = dispatcher.parting(&peer) => return,
                }
                if let Some(params) = params(&peer) {
                    let method = "notifications/tools/list_changed";
                    peer.outbox
                        .send(&json!({ "jsonrpc": "2.0", "method": method, "params": params }));
                }
            }
        }
    }
}
