//! Recent results of a read-only tool.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::context::Caller;
use crate::output::Output;
use crate::platform::Instant;
use crate::store::Store;
use crate::sync::locked;
use crate::tool::{ContextUse, Tool};

const MAX_ENTRIES: usize = 1024;
const MAX_BYTES: usize = 16 << 20;

pub(super) struct Cache {
    lifetime: Duration,
    entries: Mutex<Entries>,
}

#[derive(Default)]
struct Entries {
    results: HashMap<Arc<str>, Output>,
    /// All entries live equally long, so the oldest is also the next to expire.
    by_age: VecDeque<(Instant, Arc<str>)>,
    bytes: usize,
}

impl Cache {
    pub(super) fn new(lifetime: Duration) -> Self {
        Self {
            lifetime,
            entries: Mutex::default(),
        }
    }

    /// A tool with a context can see its session, agent, invocation and scopes, so its result is kept for them alone.
    pub(super) fn key(caller: &Caller, tool: &Tool, arguments: &str, store: &Store) -> Arc<str> {
        // A subscriber that is told of an update must not then read what came before it.
        let updates = tool
            .definition()
            .address
            .uri()
            .map(|_| store.updates_heard());
        let seen = (tool.context_use() != ContextUse::None).then(|| {
            (
                caller.session_id(),
                caller.agent_name(),
                caller.invocation_id(),
                caller.granted(),
            )
        });
        format!(
            "{:?}{arguments}",
            (caller.app_id(), caller.user_id(), seen, updates)
        )
        .into()
    }

    pub(super) fn get(&self, key: &str) -> Option<Output> {
        let mut entries = locked(&self.entries);
        while entries
            .by_age
            .front()
            .is_some_and(|(stored, _)| stored.elapsed() >= self.lifetime)
        {
            entries.drop_oldest();
        }
        entries.results.get(key).cloned()
    }

    pub(super) fn put(&self, key: Arc<str>, output: &Output) {
        let size = key.len() + output.size();
        let mut entries = locked(&self.entries);
        if size > MAX_BYTES || entries.results.contains_key(&key) {
            return;
        }
        while entries.by_age.len() >= MAX_ENTRIES || entries.bytes + size > MAX_BYTES {
            entries.drop_oldest();
        }
        entries.bytes += size;
        entries.by_age.push_back((Instant::now(), key.clone()));
        entries.results.insert(key, output.clone());
    }
}

impl Entries {
    fn drop_oldest(&mut self) {
        if let Some((_, key)) = self.by_age.pop_front()
            && let Some(output) = self.results.remove(&key)
        {
            self.bytes -= key.len() + output.size();
        }
    }
}
