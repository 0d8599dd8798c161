//! Telling clients that a list or a resource has changed.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value, json};
use tool_runtime_core::frontend::Updates;
use tool_runtime_core::json::{Json, Node};
use tool_runtime_core::{Call, Tool, ToolError};

use super::expiry::expired;
use super::fault::{Fault, FaultKind};
use super::peer::Peer;
use super::relay::{self, Topic};
use super::reply::{Outcome, Payload, Reply};
use super::routes::Incoming;
use super::snapshot::{Snapshot, differ_for};
use super::state::Dispatcher;

/// A subscription is not a call, so the registry's limit on calls in flight does not bound it.
const MAX_OPEN_REQUESTS: usize = 8192;
/// For one request or one legacy conversation.
const MAX_SUBSCRIPTIONS: usize = 1000;
const MAX_SUBSCRIBED_URI_BYTES: usize = 512;
const ACKNOWLEDGED: &str = "notifications/subscriptions/acknowledged";
const BACKLOG_PAUSE: Duration = Duration::from_millis(100);

/// A list whose changes a client can hear of.
#[derive(Clone, Copy)]
struct Watched {
    /// How a modern client asks for them.
    flag: &'static str,
    method: &'static str,
    entries: fn(&Snapshot) -> &[Tool],
}

const LISTS: [Watched; 3] = [
    Watched {
        flag: "toolsListChanged",
        method: "notifications/tools/list_changed",
        entries: |snapshot| &snapshot.tools,
    },
    Watched {
        flag: "resourcesListChanged",
        method: "notifications/resources/list_changed",
        entries: |snapshot| &snapshot.resources,
    },
    Watched {
        flag: "promptsListChanged",
        method: "notifications/prompts/list_changed",
        entries: |snapshot| &snapshot.prompts,
    },
];

impl Incoming<'_> {
    /// The modern way: `subscriptions/listen`.
    pub(super) fn listen(self) -> Result<Outcome, Fault> {
        let (dispatcher, peer) = (self.dispatcher.clone(), self.peer.clone());
        if dispatcher.tasks.len() >= MAX_OPEN_REQUESTS {
            return Err(Fault::new(
                FaultKind::Internal,
                format!("{MAX_OPEN_REQUESTS} requests are open already"),
            ));
        }
        let asked = |key| self.request.param("notifications")?.get(key);
        let offered = [
            true,
            dispatcher.offers_resources(),
            dispatcher.offers_prompts(),
        ];
        let lists: Vec<_> = (LISTS.into_iter().zip(offered))
            .filter(|(list, is_offered)| {
                *is_offered && asked(list.flag).is_some_and(|flag| flag.node() == Node::True)
            })
            .map(|(list, _)| list)
            .collect();
        let uris = self.watchable(asked("resourceSubscriptions"))?;
        let mut granted: Map<_, _> =
            (lists.iter().map(|list| (list.flag.into(), true.into()))).collect();
        if !uris.is_empty() {
            granted.insert("resourceSubscriptions".into(), json!(uris));
        }

        let id = self.id.clone();
        let tag = json!({ "io.modelcontextprotocol/subscriptionId": id });
        let (acknowledgement, params) = (
            json!({ "_meta": tag, "notifications": granted }),
            json!({ "_meta": tag }),
        );
        let announcing = dispatcher.announce(&peer, lists, params.clone(), |_| true);
        let cancelled =
            relay::cancellation(dispatcher.relay.expect(Topic::Cancellation, &peer, &id));
        // With resources it comes once their updates can no longer be missed.
        if uris.is_empty() {
            peer.outbox.notify(ACKNOWLEDGED, &acknowledgement);
        }
        Ok(Outcome::later(async move {
            let mut updates = None;
            if !uris.is_empty() {
                match dispatcher.watch(uris).await {
                    Ok(watching) => updates = Some(watching),
                    Err(error) => return Some(Reply::Fault(Some(id), Fault::of_call(&error))),
                }
                peer.outbox.notify(ACKNOWLEDGED, &acknowledgement);
            }
            tokio::select! {
                () = cancelled => None,
                () = dispatcher.forward(&peer, updates, &params) => None,
                () = announcing => Some(Reply::Result(id, Payload::Json(json!({ "resultType": "complete", "_meta": tag })))),
            }
        }))
    }

    /// Those of the URIs that the peer may read. The acknowledgement tells it which they are.
    fn watchable(self, asked: Option<Json<'_>>) -> Result<Vec<String>, Fault> {
        let mut uris = Vec::new();
        for uri in asked.into_iter().flat_map(Json::items) {
            let uri = uri.as_str().ok_or_else(|| {
                Fault::invalid_params("`resourceSubscriptions` must hold strings")
            })?;
            check_room(uri, uris.len())?;
            uris.push(uri.to_owned());
        }
        uris.retain(|uri| self.dispatcher.check_readable(self.peer, uri).is_ok());
        Ok(uris)
    }
}

/// Whether a subscriber that has `count` subscriptions can have one to `uri`.
pub(super) fn check_room(uri: &str, count: usize) -> Result<(), Fault> {
    if count < MAX_SUBSCRIPTIONS && uri.len() <= MAX_SUBSCRIBED_URI_BYTES {
        return Ok(());
    }
    Err(Fault::invalid_params(format!(
        "a client can subscribe to {MAX_SUBSCRIPTIONS} URIs of up to {MAX_SUBSCRIBED_URI_BYTES} bytes"
    )))
}

impl Dispatcher {
    /// The legacy way: unasked, once the peer has shaken hands, for as long as it stays.
    pub(crate) fn push_changes(
        self: &Arc<Self>,
        peer: &Arc<Peer>,
    ) -> impl Future<Output = ()> + use<> {
        let announcing = self.announce(peer, LISTS.into(), json!({}), |peer| {
            peer.handshake().is_some()
        });
        let (dispatcher, peer) = (self.clone(), peer.clone());
        async move {
            tokio::select! {
                () = announcing => {}
                () = dispatcher.follow_session(&peer) => {}
            }
        }
    }

    /// Sends a notification with `params` for each change to what the peer may use, from now until
    /// it or the server leaves, or its credentials expire.
    fn announce(
        self: &Arc<Self>,
        peer: &Arc<Peer>,
        lists: Vec<Watched>,
        params: Value,
        is_listening: fn(&Peer) -> bool,
    ) -> impl Future<Output = ()> + use<> {
        let (dispatcher, peer) = (self.clone(), peer.clone());
        let mut changes = self.registry().version();
        let mut known = self.snapshots.current(self.registry());
        async move {
            let registry = dispatcher.registry();
            let mut expiry = pin!(expired(&peer.caller));
            loop {
                tokio::select! {
                    biased;
                    () = &mut expiry => return,
                    // Before parting, so that the last change before shutdown is still announced.
                    Ok(()) = changes.changed() => {}
                    () = dispatcher.parting(&peer) => return,
                }
                let before = std::mem::replace(&mut known, dispatcher.snapshots.current(registry));
                for list in &lists {
                    let entries = [&*before, &*known].map(list.entries);
                    if is_listening(&peer) && differ_for(&peer.caller, registry, entries) {
                        peer.outbox.notify(list.method, &params);
                    }
                }
            }
        }
    }

    pub(super) fn check_readable(&self, peer: &Peer, uri: &str) -> Result<(), ToolError> {
        let mut read = Call::resource(uri).caller(peer.caller.clone());
        self.registry().resolve(&mut read).map(drop)
    }

    pub(super) async fn watch(&self, uris: Vec<String>) -> Result<Updates, ToolError> {
        let mut updates = self.registry().updates().await?;
        updates.watch(uris);
        Ok(updates)
    }

    /// Tells the peer of each update, without end.
    pub(super) async fn forward(&self, peer: &Peer, updates: Option<Updates>, params: &Value) {
        let Some(mut updates) = updates else {
            return std::future::pending().await;
        };
        loop {
            let uri = updates.next().await;
            self.report_update(peer, uri, params.clone()).await;
        }
    }

    pub(super) async fn report_update(&self, peer: &Peer, uri: String, mut params: Value) {
        // Updates for a client that is not reading merge, and so take no memory.
        while peer.outbox.is_backed_up() {
            tokio::time::sleep(BACKLOG_PAUSE).await;
        }
        if self.check_readable(peer, &uri).is_ok() {
            params["uri"] = uri.into();
            peer.outbox
                .notify("notifications/resources/updated", &params);
        }
    }
}
