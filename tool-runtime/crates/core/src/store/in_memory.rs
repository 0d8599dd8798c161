//! The store that lives in this process.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::future::ready;
use std::sync::Mutex;

use super::{Backend, Change, Entry, Filter, Held, Key, Owner, Periodic, Plan, Reply, now};
use crate::sync::locked;

#[derive(Default)]
pub(super) struct InMemory(Mutex<Tables>);

#[derive(Default)]
struct Tables {
    records: BTreeMap<Key, Record>,
    indexes: HashMap<Owner, Index>,
    last_number: u64,
    sweep: Periodic,
}

struct Record {
    value: Vec<u8>,
    expires: Option<u64>,
    number: u64,
    terms: Vec<String>,
}

/// One owner's searchable records.
#[derive(Default)]
struct Index {
    numbers: HashMap<String, BTreeSet<u64>>,
    keys: HashMap<u64, Key>,
}

impl Record {
    fn is_live(&self) -> bool {
        self.expires.is_none_or(|expires| expires > now())
    }
}

impl Tables {
    fn get(&self, key: &Key) -> Option<Vec<u8>> {
        self.records
            .get(key)
            .filter(|record| record.is_live())
            .map(|record| record.value.clone())
    }

    fn list(&self, filter: &Filter) -> Vec<Entry> {
        self.records
            .range(filter.lowest()..)
            .take_while(|(key, _)| !filter.is_contiguous() || filter.matches(key))
            .filter(|(key, record)| filter.matches(key) && record.is_live())
            .map(|(key, record)| Entry {
                key: key.clone(),
                bytes: record.value.len() as u64,
            })
            .collect()
    }

    fn apply(&mut self, mut change: Change) {
        // A plain value replaces another where it is.
        if let Change::Put {
            key,
            value,
            expires: None,
            terms,
        } = &mut change
            && let Some(record) = self.records.get_mut(key)
            && terms.is_empty()
            && record.terms.is_empty()
        {
            (record.value, record.expires) = (std::mem::take(value), None);
            return;
        }
        self.remove(change.key());
        let Change::Put {
            key,
            value,
            expires,
            terms,
        } = change
        else {
            return;
        };
        // Only a store that is given expiring records needs the clock.
        if expires.is_some() && self.sweep.is_due() {
            self.clear_expired();
        }
        self.last_number += 1;
        let number = self.last_number;
        if !terms.is_empty() {
            let index = self.indexes.entry(key.owner.clone()).or_default();
            index.keys.insert(number, key.clone());
            for term in &terms {
                index
                    .numbers
                    .entry(term.clone())
                    .or_default()
                    .insert(number);
            }
        }
        self.records.insert(
            key,
            Record {
                value,
                expires,
                number,
                terms,
            },
        );
    }

    fn remove(&mut self, key: &Key) {
        let Some(record) = self.records.remove(key) else {
            return;
        };
        let Some(index) = self.indexes.get_mut(&key.owner) else {
            return;
        };
        index.keys.remove(&record.number);
        for term in &record.terms {
            let numbers = index.numbers.get_mut(term);
            if numbers.is_some_and(|numbers| numbers.remove(&record.number) && numbers.is_empty()) {
                index.numbers.remove(term);
            }
        }
        if index.keys.is_empty() {
            self.indexes.remove(&key.owner);
        }
    }

    fn remove_all(&mut self, keys: Vec<Key>) -> u64 {
        keys.iter().for_each(|key| self.remove(key));
        keys.len() as u64
    }

    fn clear_expired(&mut self) -> u64 {
        let expired = self.records.iter().filter(|(_, record)| !record.is_live());
        self.remove_all(expired.map(|(key, _)| key.clone()).collect())
    }
}

impl InMemory {
    fn answer<'a, T: Send + 'a>(&self, work: impl FnOnce(&mut Tables) -> T) -> Reply<'a, T> {
        Box::pin(ready(Ok(work(&mut locked(&self.0)))))
    }
}

impl Backend for InMemory {
    fn is_durable(&self) -> bool {
        false
    }

    fn get<'a>(&'a self, key: &'a Key) -> Reply<'a, Option<Vec<u8>>> {
        self.answer(|tables| tables.get(key))
    }

    fn list<'a>(&'a self, filter: &'a Filter) -> Reply<'a, Vec<Entry>> {
        self.answer(|tables| tables.list(filter))
    }

    fn transact(&self, keys: Vec<Key>, plan: Plan) -> Reply<'_, ()> {
        let mut tables = locked(&self.0);
        let changes = plan(keys.iter().map(|key| tables.get(key)).collect());
        Box::pin(ready(changes.map(|changes| {
            changes.into_iter().for_each(|change| tables.apply(change))
        })))
    }

    fn delete<'a>(&'a self, filter: &'a Filter) -> Reply<'a, u64> {
        self.answer(|tables| {
            tables.remove_all(
                tables
                    .list(filter)
                    .into_iter()
                    .map(|entry| entry.key)
                    .collect(),
            )
        })
    }

    fn clear_expired(&self) -> Reply<'_, u64> {
        self.answer(Tables::clear_expired)
    }

    fn matches<'a>(&'a self, owner: &'a Owner, terms: &'a [String]) -> Reply<'a, Vec<Vec<u64>>> {
        self.answer(|tables| {
            let index = tables.indexes.get(owner);
            let numbers = |term| index.and_then(|index| index.numbers.get(term));
            terms
                .iter()
                .map(|term| numbers(term).into_iter().flatten().copied().collect())
                .collect()
        })
    }

    fn get_by_ids<'a>(&'a self, owner: &'a Owner, numbers: &'a [u64]) -> Reply<'a, Vec<Vec<u8>>> {
        self.answer(|tables| {
            let value = |number| tables.get(tables.indexes.get(owner)?.keys.get(number)?);
            numbers.iter().filter_map(value).collect()
        })
    }

    fn lock(&self, _name: String) -> Reply<'_, Held> {
        // No other process can see this store.
        Box::pin(ready(Ok(Box::new(()) as Held)))
    }
}
