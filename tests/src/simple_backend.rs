//! The least that a user's own database backend must implement.

use std::collections::BTreeMap;
use std::future::ready;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use tool_runtime::ToolError;
use tool_runtime::store::{Backend, Change, Entry, Filter, Held, Key, Plan, Reply};

type Records = BTreeMap<Key, (Vec<u8>, Option<u64>)>;

/// A map that claims to be durable, and counts how often it is used.
#[derive(Clone, Default)]
pub struct SimpleBackend {
    records: Arc<Mutex<Records>>,
    uses: Arc<AtomicUsize>,
}

impl SimpleBackend {
    /// How many reads and transactions there have been.
    pub fn uses(&self) -> usize {
        self.uses.load(Ordering::Relaxed)
    }

    fn with<'a, T: Send + 'a>(
        &self,
        work: impl FnOnce(&mut Records) -> Result<T, ToolError>,
    ) -> Reply<'a, T> {
        self.uses.fetch_add(1, Ordering::Relaxed);
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis() as u64;
        let mut records = self.records.lock().unwrap();
        records.retain(|_, (_, expires)| expires.is_none_or(|expires| expires > now));
        Box::pin(ready(work(&mut records)))
    }
}

impl Backend for SimpleBackend {
    fn is_durable(&self) -> bool {
        true
    }

    fn get<'a>(&'a self, key: &'a Key) -> Reply<'a, Option<Vec<u8>>> {
        self.with(|records| Ok(records.get(key).map(|(value, _)| value.clone())))
    }

    fn list<'a>(&'a self, filter: &'a Filter) -> Reply<'a, Vec<Entry>> {
        self.with(|records| {
            let selected = records.iter().filter(|(key, _)| filter.matches(key));
            let entries = selected.map(|(key, (value, _))| Entry {
                key: key.clone(),
                bytes: value.len() as u64,
            });
            Ok(entries.collect())
        })
    }

    fn transact(&self, keys: Vec<Key>, plan: Plan) -> Reply<'_, ()> {
        self.with(|records| {
            let value = |key| records.get(key).map(|(value, _)| value.clone());
            for change in plan(keys.iter().map(value).collect())? {
                match change {
                    Change::Put {
                        key,
                        value,
                        expires,
                        ..
                    } => records.insert(key, (value, expires)),
                    Change::Remove(key) => records.remove(&key),
                };
            }
            Ok(())
        })
    }

    fn delete<'a>(&'a self, filter: &'a Filter) -> Reply<'a, u64> {
        self.with(|records| Ok(records.extract_if(.., |key, _| filter.matches(key)).count() as u64))
    }

    fn clear_expired(&self) -> Reply<'_, u64> {
        self.with(|_| Ok(0))
    }

    /// Only right while there is one `Store` on it.
    fn lock(&self, _name: String) -> Reply<'_, Held> {
        self.with(|_| Ok(Box::new(()) as Held))
    }
}
