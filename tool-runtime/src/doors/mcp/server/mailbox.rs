//! Takes a cancellation or an answer to the request that is waiting for it.
//!
//! Over HTTP these arrive in a POST of their own, possibly at another replica. One that nobody
//! here expects is left in the store, where waiting requests look for it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::SetOnce;

use super::peer::Peer;
use super::request::Id;
use crate::store::{Store, locked};

const FIRST_LOOK: Duration = Duration::from_millis(250);
const LONGEST_GAP: Duration = Duration::from_secs(2);
const LIFETIME: Duration = Duration::from_secs(15);

#[derive(Clone, Copy, Debug)]
pub(super) enum Topic {
    Cancellation,
    Answer,
}

pub(super) struct Mailbox {
    expected: Mutex<HashMap<String, Arc<SetOnce<bool>>>>,
    /// The store that other replicas share, if there can be any.
    relay: Option<Store>,
}

/// A place in the mailbox, given up when dropped.
pub(super) struct Expected {
    mailbox: Arc<Mailbox>,
    address: String,
    slot: Arc<SetOnce<bool>>,
}

impl Mailbox {
    pub(super) fn new(relay: Option<Store>) -> Self {
        Self {
            expected: Mutex::default(),
            relay,
        }
    }

    /// `None` for a peer with no conversation, from which nothing more can come.
    pub(super) fn expect(self: &Arc<Self>, topic: Topic, peer: &Peer, id: &Id) -> Option<Expected> {
        let address = address(topic, peer, id)?;
        let slot = locked(&self.expected)
            .entry(address.clone())
            .or_default()
            .clone();
        Some(Expected {
            mailbox: self.clone(),
            address,
            slot,
        })
    }

    /// Delivers `yes` here, or returns the work of passing it on to the other replicas.
    pub(super) fn deliver(
        &self,
        topic: Topic,
        peer: &Peer,
        id: &Id,
        yes: bool,
    ) -> Option<impl Future<Output = ()> + use<>> {
        let address = address(topic, peer, id)?;
        if let Some(slot) = locked(&self.expected).get(&address) {
            // Only the first answer counts.
            let _ = slot.set(yes);
            return None;
        }
        let store = self.relay.clone()?;
        Some(async move {
            if let Err(error) = store.issue(&address, vec![yes.into()], LIFETIME).await {
                tracing::warn!(%error, ?topic, "could not pass a message on to other replicas");
            }
        })
    }
}

fn address(topic: Topic, peer: &Peer, id: &Id) -> Option<String> {
    let (conversation, caller) = (peer.conversation.as_ref()?, &peer.caller);
    // Naming the user keeps a stolen session id from cancelling or approving anything.
    Some(format!(
        "mcp {topic:?} {:?} {:?} {conversation} {id}",
        caller.app_id(),
        caller.user_id()
    ))
}

impl Expected {
    pub(super) async fn arrival(&self) -> bool {
        let Some(store) = &self.mailbox.relay else {
            return *self.slot.wait().await;
        };
        let relayed = async {
            let mut gap = FIRST_LOOK;
            loop {
                tokio::time::sleep(gap).await;
                gap = LONGEST_GAP.min(gap * 2);
                // A store that is down may be back at the next look.
                if let Ok(Some(value)) = Box::pin(store.redeem(&self.address)).await {
                    break value == [1];
                }
            }
        };
        tokio::select! {
            &yes = self.slot.wait() => yes,
            yes = relayed => yes,
        }
    }
}

impl Drop for Expected {
    fn drop(&mut self) {
        let mut expected = locked(&self.mailbox.expected);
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
