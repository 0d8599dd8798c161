//! Takes a cancellation or an answer to the request that is waiting for it.
//!
//! Over HTTP these arrive in a POST of their own, possibly at another replica. One that nobody
//! here expects is left in the store, where each replica looks on behalf of all its requests.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::SetOnce;
use tool_runtime_core::frontend::Answer;
use tool_runtime_core::{Store, ToolError};

use super::id::Id;
use super::peer::Peer;
use super::tokens::Tokens;

const POLL_INTERVAL: Duration = Duration::from_millis(500);
const LIFETIME: Duration = Duration::from_secs(15);

#[derive(Clone, Copy, Debug)]
pub(super) enum Topic {
    /// What is delivered says nothing; that it came is the message.
    Cancellation,
    Answer,
}

pub(super) struct Relay {
    expected: Mutex<HashMap<String, Arc<SetOnce<Answer>>>>,
    /// Messages in the store that other replicas share, if there can be any.
    shared: Option<Tokens>,
    is_polling: AtomicBool,
}

/// A request's wait for one message, given up when dropped.
pub(super) struct Expected {
    relay: Arc<Relay>,
    address: String,
    slot: Arc<SetOnce<Answer>>,
}

impl Relay {
    pub(super) fn new(shared: Option<Store>) -> Self {
        Self {
            expected: Mutex::default(),
            shared: shared.map(|store| Tokens::new(store, "mcp relay ", LIFETIME)),
            is_polling: AtomicBool::new(false),
        }
    }

    /// `None` for a peer with no conversation, from which nothing more can come.
    pub(super) fn expect(self: &Arc<Self>, topic: Topic, peer: &Peer, id: &Id) -> Option<Expected> {
        let address = address(topic, peer, id)?;
        let mut expected = self.expected.lock();
        let slot = expected.entry(address.clone()).or_default().clone();
        if self.shared.is_some() && !self.is_polling.swap(true, Ordering::Relaxed) {
            tokio::spawn(self.clone().poll());
        }
        Some(Expected {
            relay: self.clone(),
            address,
            slot,
        })
    }

    /// Delivers `answer` here, or returns the work of passing it on to the other replicas.
    pub(super) fn deliver(
        self: &Arc<Self>,
        topic: Topic,
        peer: &Peer,
        id: &Id,
        answer: Answer,
    ) -> Option<impl Future<Output = ()> + use<>> {
        let address = address(topic, peer, id)?;
        let answer = self.hand_over(&address, answer)?;
        self.shared.as_ref()?;
        let (relay, caller) = (self.clone(), peer.caller.clone());
        Some(async move {
            if let Some(shared) = &relay.shared
                && let Err(error) = shared.issue(&address, &caller, &answer).await
            {
                tracing::warn!(%error, ?topic, "could not pass a message on to other replicas");
            }
        })
    }

    /// Gives `answer` to the request that expects it here, or else returns it.
    fn hand_over(&self, address: &str, answer: Answer) -> Option<Answer> {
        let expected = self.expected.lock();
        let Some(slot) = expected.get(address) else {
            return Some(answer);
        };
        // Only the first answer counts.
        let _ = slot.set(answer);
        None
    }

    /// Reads the store once in each interval, however many requests wait, until none does.
    async fn poll(self: Arc<Self>) {
        loop {
            tokio::time::sleep(POLL_INTERVAL).await;
            if self.stop_if_idle() {
                return;
            }
            // A store that is down may be back at the next look.
            let _ = self.collect().await;
        }
    }

    fn stop_if_idle(&self) -> bool {
        let expected = self.expected.lock();
        self.is_polling
            .store(!expected.is_empty(), Ordering::Relaxed);
        expected.is_empty()
    }

    async fn collect(&self) -> Result<(), ToolError> {
        let Some(shared) = &self.shared else {
            return Ok(());
        };
        for address in shared.outstanding("").await? {
            let is_ours = self.expected.lock().contains_key(&address);
            if is_ours && let Some(answer) = shared.redeem(&address).await? {
                self.hand_over(&address, answer);
            }
        }
        Ok(())
    }
}

fn address(topic: Topic, peer: &Peer, id: &Id) -> Option<String> {
    let (conversation, caller) = (peer.conversation.as_ref()?, &peer.caller);
    // Naming the user keeps a stolen session id from cancelling or approving anything.
    let (app, user) = (caller.app_id(), caller.user_id());
    Some(format!("{topic:?} {app:?} {user:?} {conversation} {id}"))
}

impl Expected {
    pub(super) async fn arrival(&self) -> Answer {
        self.slot.wait().await.clone()
    }
}

impl Drop for Expected {
    fn drop(&mut self) {
        let mut expected = self.relay.expected.lock();
        // A client that reuses an id has several requests in one slot; the last out removes it.
        drop(std::mem::take(&mut self.slot));
        if expected
            .get(&self.address)
            .is_some_and(|slot| Arc::strong_count(slot) == 1)
        {
            expected.remove(&self.address);
        }
    }
}

/// Completes when the client cancels the request for which this was expected.
pub(super) async fn cancellation(expected: Option<Expected>) {
    match expected {
        Some(expected) => _ = expected.arrival().await,
        None => std::future::pending().await,
    }
}
