//! `requestState`: a random ticket into the store, which cannot be forged, is good on any replica,
//! and is good once.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::fault::{Fault, FaultKind};
use super::unguessable;
use crate::error::ToolError;
use crate::store::{Store, locked};

/// Past this the oldest is withdrawn, so that a client that never answers cannot fill the store.
const MAX_UNEXPIRED: usize = 10_000;

pub(super) struct Tickets {
    store: Store,
    /// The tickets that this process has issued and when they expire, oldest first.
    recent: Mutex<VecDeque<(String, Instant)>>,
}

impl Tickets {
    pub(super) fn new(store: Store) -> Self {
        Self {
            store,
            recent: Mutex::default(),
        }
    }

    pub(super) async fn issue(
        &self,
        value: &impl Serialize,
        lifetime: Duration,
    ) -> Result<String, Fault> {
        let ticket = unguessable();
        if let Some(oldest) = self.remember(ticket.clone(), lifetime) {
            self.store.redeem(&key(&oldest)).await.map_err(fault)?;
        }
        self.store
            .issue(&key(&ticket), json!(value).to_string().into(), lifetime)
            .await
            .map_err(fault)?;
        Ok(ticket)
    }

    pub(super) async fn redeem<T: DeserializeOwned>(
        &self,
        ticket: &str,
    ) -> Result<Option<T>, Fault> {
        let stored = self.store.redeem(&key(ticket)).await.map_err(fault)?;
        Ok(stored.and_then(|bytes| serde_json::from_slice(&bytes).ok()))
    }

    /// Returns the ticket that must make room, if any.
    fn remember(&self, ticket: String, lifetime: Duration) -> Option<String> {
        let (mut recent, now) = (locked(&self.recent), Instant::now());
        let expired = recent.partition_point(|(_, expiry)| *expiry <= now);
        recent.drain(..expired);
        recent.push_back((ticket, now + lifetime));
        let is_full = recent.len() > MAX_UNEXPIRED;
        recent.pop_front_if(|_| is_full).map(|(oldest, _)| oldest)
    }
}

fn key(ticket: &str) -> String {
    format!("mcp consent {ticket}")
}

fn fault(error: ToolError) -> Fault {
    Fault::new(
        FaultKind::Internal,
        format!("consent needs the store: {error}"),
    )
}
