//! `resources/subscribe` and `resources/unsubscribe`, with which legacy clients watch resources.
//!
//! On stdio each subscription is a task. Over HTTP these requests and the session's event stream
//! may reach different replicas, so the subscriptions are kept in the store. The stream watches a
//! URI that stands for their list, and reads them again when that is updated.

use std::collections::HashMap;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::json;
use tokio::sync::oneshot;
use tool_runtime_core::{Store, ToolError};

use super::changes::check_room;
use super::fault::Fault;
use super::peer::Peer;
use super::reply::{Outcome, Payload, Reply};
use super::routes::Incoming;
use super::state::Dispatcher;
use super::tokens::Tokens;

/// Nothing says when a session ends.
const STORED_LIFETIME: Duration = Duration::from_secs(7 * 24 * 60 * 60);
const RETRY_PAUSE: Duration = Duration::from_secs(1);

pub(super) enum Subscriptions {
    /// By URI. Dropping a sender ends its task.
    Tasks(Mutex<HashMap<String, oneshot::Sender<()>>>),
    Stored(Tokens),
}

impl Subscriptions {
    pub(super) fn new(shared: Option<Store>) -> Self {
        match shared {
            Some(store) => Self::Stored(Tokens::new(store, "mcp subscription ", STORED_LIFETIME)),
            None => Self::Tasks(Mutex::default()),
        }
    }
}

impl Incoming<'_> {
    pub(super) fn subscribe(self) -> Result<Outcome, Fault> {
        let (dispatcher, peer) = (self.dispatcher.clone(), self.peer.clone());
        let uri = self.request.uri()?.to_owned();
        (dispatcher.check_readable(&peer, &uri))
            .map_err(|error| Fault::of_read(&error, &uri, self.terms.revision))?;
        let Subscriptions::Tasks(tasks) = &self.dispatcher.subscriptions else {
            return self.edit_stored(uri, true);
        };
        let (keep, dropped) = oneshot::channel();
        let mut tasks = tasks.lock();
        check_room(&uri, tasks.len() - usize::from(tasks.contains_key(&uri)))?;
        tasks.insert(uri.clone(), keep);
        Ok(self.acknowledge_after(async move {
            let updates = dispatcher.watch(vec![uri]).await.map_err(store_fault)?;
            dispatcher.tasks.clone().spawn(async move {
                let params = json!({});
                tokio::select! {
                    biased;
                    _ = dropped => {}
                    () = dispatcher.forward(&peer, Some(updates), &params) => {}
                    () = dispatcher.parting(&peer) => {}
                }
            });
            Ok(())
        }))
    }

    pub(super) fn unsubscribe(self) -> Result<Outcome, Fault> {
        let uri = self.request.uri()?;
        let Subscriptions::Tasks(tasks) = &self.dispatcher.subscriptions else {
            return self.edit_stored(uri.to_owned(), false);
        };
        tasks.lock().remove(uri);
        Ok(self.answer(Payload::Json(json!({}))))
    }

    fn edit_stored(self, uri: String, is_wanted: bool) -> Result<Outcome, Fault> {
        let list = list_uri(self.peer).ok_or_else(|| {
            Fault::invalid_params(
                "a subscription needs the `Mcp-Session-Id` that `initialize` gave",
            )
        })?;
        let (dispatcher, caller) = (self.dispatcher.clone(), self.peer.caller.clone());
        Ok(self.acknowledge_after(async move {
            let Subscriptions::Stored(stored) = &dispatcher.subscriptions else {
                return Ok(());
            };
            let (token, known) = (format!("{list}{uri}"), stored.outstanding(&list).await);
            let known = known.map_err(store_fault)?;
            match (is_wanted, known.contains(&uri)) {
                (true, false) => {
                    check_room(&uri, known.len())?;
                    stored.issue(&token, &caller, &()).await
                }
                (false, true) => stored.redeem::<()>(&token).await.map(drop),
                _ => return Ok(()),
            }
            .map_err(store_fault)?;
            (dispatcher.registry().resource_updated(list).await).map_err(store_fault)
        }))
    }

    fn acknowledge_after(
        self,
        work: impl Future<Output = Result<(), Fault>> + Send + 'static,
    ) -> Outcome {
        let id = self.id.clone();
        Outcome::later(async { Some(Reply::to(id, work.await.map(|()| Payload::Json(json!({}))))) })
    }
}

impl Dispatcher {
    /// Tells a session's event stream of updates to its stored subscriptions, without end.
    pub(super) async fn follow_session(&self, peer: &Peer) {
        let (Subscriptions::Stored(stored), Some(list)) = (&self.subscriptions, list_uri(peer))
        else {
            return std::future::pending().await;
        };
        let mut changes = self.registry().version();
        while !self.offers_resources() && changes.changed().await.is_ok() {}
        let mut updates = until_stored(|| self.registry().updates()).await;
        loop {
            let uris = until_stored(|| stored.outstanding(&list)).await;
            updates.watch(uris.iter().chain([&list]));
            loop {
                match updates.next().await {
                    uri if uri == list => break,
                    uri => self.report_update(peer, uri, json!({})).await,
                }
            }
        }
    }
}

/// Stands for a session's subscriptions. Naming the user keeps a stolen session id from them.
fn list_uri(peer: &Peer) -> Option<String> {
    let (app, user) = (peer.caller.app_id(), peer.caller.user_id());
    Some(format!(
        "{app:?} {user:?} {:?} ",
        peer.conversation.as_ref()?
    ))
}

/// A stream has nobody to report a failure to, and the store may soon be back.
async fn until_stored<T, F: Future<Output = Result<T, ToolError>>>(attempt: impl Fn() -> F) -> T {
    loop {
        if let Ok(value) = attempt().await {
            return value;
        }
        tokio::time::sleep(RETRY_PAUSE).await;
    }
}

fn store_fault(error: ToolError) -> Fault {
    Fault::of_call(&error)
}
