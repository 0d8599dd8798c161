//! Tells subscribers that a resource has changed, in this process and in others on the same store.
//!
//! Every update is appended to one short log in the store. A process hears of its own at once, and
//! reads the log for the others' once in each interval, however many subscribers it has.

use std::collections::{HashMap, VecDeque};
use std::convert::Infallible;
use std::sync::Mutex;
use std::sync::atomic::Ordering;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::sync::broadcast::{self, error::RecvError};

use super::{Change, Key, Kind, Owner, Store};
use crate::error::ToolError;
use crate::future::race;
use crate::platform::{Instant, sleep};
use crate::sync::locked;

const POLL_INTERVAL: Duration = Duration::from_millis(250);
/// Whoever falls further behind than this is told that everything may have changed.
const LOG_LENGTH: usize = 256;
const LOG_LIFETIME: Duration = Duration::from_secs(60 * 60);

/// Stands for a URI, which may be long or private.
type Digest = u64;

fn digest(uri: &str) -> Digest {
    crate::digest::short(&[uri])
}

fn log_key() -> Key {
    Key {
        owner: Owner::default(),
        kind: Kind::Ticket,
        name: "resource updates".into(),
    }
}

/// Its JSON is part of the stored format.
#[derive(Default, Serialize, Deserialize)]
struct Log {
    /// The number of the last entry.
    end: u64,
    entries: Vec<Digest>,
}

impl Log {
    fn read(stored: Option<Vec<u8>>) -> Self {
        let parsed = stored.and_then(|bytes| serde_json::from_slice(&bytes).ok());
        parsed.unwrap_or_default()
    }

    fn append(&mut self, digests: &[Digest]) {
        if self.entries.is_empty() {
            // From the clock, so that numbers still grow after a log has expired.
            self.end = super::now() * 1000;
        }
        self.end += digests.len() as u64;
        self.entries.extend(digests);
        self.entries
            .drain(..self.entries.len().saturating_sub(LOG_LENGTH));
    }
}

/// What a process's subscribers share. It is made for the first of them.
pub(super) struct Feed {
    /// `None` says that updates were missed.
    sender: broadcast::Sender<Option<Digest>>,
    /// The number of the last entry passed on, once the log has been read.
    heard: Mutex<Option<u64>>,
    /// When the log is next read. Whichever subscriber holds this reads for all.
    next_poll: tokio::sync::Mutex<Instant>,
}

impl Feed {
    fn new() -> Self {
        Self {
            sender: broadcast::Sender::new(LOG_LENGTH),
            heard: Mutex::new(None),
            next_poll: Instant::now().into(),
        }
    }

    fn pass_on(&self, log: &Log) {
        let mut heard = locked(&self.heard);
        let before = *heard.get_or_insert(log.end);
        *heard = Some(before.max(log.end));
        let unheard = usize::try_from(log.end.saturating_sub(before)).unwrap_or(usize::MAX);
        if unheard > LOG_LENGTH && log.entries.len() == LOG_LENGTH {
            return self.send(None);
        }
        let new = &log.entries[log.entries.len().saturating_sub(unheard)..];
        new.iter().for_each(|digest| self.send(Some(*digest)));
    }

    fn send(&self, update: Option<Digest>) {
        // It fails only when nobody is subscribed.
        let _ = self.sender.send(update);
    }
}

impl Store {
    pub(crate) async fn announce(&self, uris: &[String]) -> Result<(), ToolError> {
        let digests: Vec<_> = uris.iter().map(|uri| digest(uri)).collect();
        let appended = digests.clone();
        self.0.updates_made.fetch_add(1, Ordering::AcqRel);
        let written = self.transact(vec![log_key()], move |mut found| {
            let mut log = Log::read(found.remove(0));
            log.append(&appended);
            let value = serde_json::to_vec(&log).map_err(ToolError::from_error)?;
            let change = Change::put(log_key(), value).expiring_in(LOG_LIFETIME);
            Ok((vec![change], log))
        });
        let written = written.await;
        match (self.0.feed.get(), &written) {
            (Some(feed), Ok(log)) => feed.pass_on(log),
            (Some(feed), Err(_)) => digests.into_iter().for_each(|own| feed.send(Some(own))),
            (None, _) => {}
        }
        written.map(drop)
    }

    pub(crate) async fn updates(&self) -> Result<Updates, ToolError> {
        // What happened before now goes only to those who were already subscribed.
        self.read_log().await?;
        Ok(Updates {
            store: self.clone(),
            receiver: self.feed().sender.subscribe(),
            watched: HashMap::new(),
            due: VecDeque::new(),
        })
    }

    /// Changes whenever this process makes an update, or its subscribers hear of one.
    pub(crate) fn updates_heard(&self) -> (u64, Option<u64>) {
        let heard = self.0.feed.get().and_then(|feed| *locked(&feed.heard));
        (self.0.updates_made.load(Ordering::Acquire), heard)
    }

    fn feed(&self) -> &Feed {
        self.0.feed.get_or_init(Feed::new)
    }

    async fn read_log(&self) -> Result<(), ToolError> {
        let feed = self.feed();
        feed.pass_on(&Log::read(self.get(&log_key()).await?));
        Ok(())
    }

    async fn poll_log(&self) -> Infallible {
        if !self.is_durable() {
            return std::future::pending().await;
        }
        let mut next_poll = self.feed().next_poll.lock().await;
        loop {
            sleep(next_poll.saturating_duration_since(Instant::now())).await;
            // A store that is down may be back at the next look.
            let _ = self.read_log().await;
            *next_poll = Instant::now() + POLL_INTERVAL;
        }
    }
}

/// One subscriber's view of [resource updates](crate::Registry::resource_updated).
pub struct Updates {
    store: Store,
    receiver: broadcast::Receiver<Option<Digest>>,
    watched: HashMap<Digest, String>,
    /// Updates that may have been missed, and have yet to be reported.
    due: VecDeque<String>,
}

impl Updates {
    /// Sets the URIs that [`next`](Self::next) reports on, which are none at first.
    pub fn watch(&mut self, uris: impl IntoIterator<Item = impl Into<String>>) {
        let uris = uris.into_iter().map(Into::into);
        self.watched = uris.map(|uri| (digest(&uri), uri)).collect();
        self.due
            .retain(|uri| self.watched.contains_key(&digest(uri)));
    }

    /// Waits until one of the URIs is updated. Dropping the future loses nothing.
    ///
    /// A subscriber that has fallen far behind is given every URI that it watches.
    pub async fn next(&mut self) -> String {
        if let Some(uri) = self.due.pop_front() {
            return uri;
        }
        let Self {
            store,
            receiver,
            watched,
            due,
        } = self;
        let receiving = async {
            loop {
                let found = match receiver.recv().await {
                    Ok(Some(digest)) => watched.get(&digest).cloned(),
                    Ok(None) | Err(RecvError::Lagged(_)) => {
                        due.extend(watched.values().cloned());
                        due.pop_front()
                    }
                    Err(RecvError::Closed) => std::future::pending().await,
                };
                if let Some(uri) = found {
                    return uri;
                }
            }
        };
        race(receiving, async { match store.poll_log().await {} }).await
    }
}
