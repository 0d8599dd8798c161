//! Tells the operator about a failing store, whose errors otherwise reach only callers.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::{Backend, Entry, Fence, Filter, Held, Key, Owner, Periodic, Plan, Reply};
use crate::error::ErrorKind;

/// A backend that logs its first failure, and then one a minute.
pub(super) struct Logged<B> {
    backend: B,
    warning: Periodic,
    /// Those since the last warning.
    failures: AtomicU64,
}

impl<B: Backend> Logged<B> {
    pub(super) fn new(backend: B) -> Self {
        Self {
            backend,
            warning: Periodic::default(),
            failures: AtomicU64::new(0),
        }
    }

    fn watch<'a, T: 'a>(&'a self, reply: Reply<'a, T>) -> Reply<'a, T> {
        Box::pin(async move {
            reply.await.inspect_err(|error| {
                // A transaction also passes on its plan's errors, such as a conflict.
                if error.kind() != ErrorKind::Store {
                    return;
                }
                self.failures.fetch_add(1, Relaxed);
                if self.warning.is_due() {
                    let failures = self.failures.swap(0, Relaxed);
                    tracing::warn!(%error, failures, "the store is failing");
                }
            })
        })
    }
}

impl<B: Backend> Backend for Logged<B> {
    fn is_durable(&self) -> bool {
        self.backend.is_durable()
    }

    fn path(&self) -> Option<&Path> {
        self.backend.path()
    }

    fn get<'a>(&'a self, key: &'a Key) -> Reply<'a, Option<Vec<u8>>> {
        self.watch(self.backend.get(key))
    }

    fn list<'a>(&'a self, filter: &'a Filter) -> Reply<'a, Vec<Entry>> {
        self.watch(self.backend.list(filter))
    }

    fn transact(&self, keys: Vec<Key>, plan: Plan) -> Reply<'_, ()> {
        self.watch(self.backend.transact(keys, plan))
    }

    fn delete<'a>(&'a self, filter: &'a Filter) -> Reply<'a, u64> {
        self.watch(self.backend.delete(filter))
    }

    fn clear_expired(&self) -> Reply<'_, u64> {
        self.watch(self.backend.clear_expired())
    }

    fn matches<'a>(&'a self, owner: &'a Owner, terms: &'a [String]) -> Reply<'a, Vec<Vec<u64>>> {
        self.watch(self.backend.matches(owner, terms))
    }

    fn get_by_ids<'a>(&'a self, owner: &'a Owner, numbers: &'a [u64]) -> Reply<'a, Vec<Vec<u8>>> {
        self.watch(self.backend.get_by_ids(owner, numbers))
    }

    fn lock(&self, name: String) -> Reply<'_, Held> {
        self.watch(self.backend.lock(name))
    }

    fn lock_fenced(&self, name: String) -> Reply<'_, (Held, Option<Arc<dyn Fence>>)> {
        self.watch(self.backend.lock_fenced(name))
    }

    fn transact_fenced(
        &self,
        keys: Vec<Key>,
        plan: Plan,
        fences: Vec<Arc<dyn Fence>>,
    ) -> Reply<'_, ()> {
        self.watch(self.backend.transact_fenced(keys, plan, fences))
    }

    fn close(&self) -> Reply<'_, ()> {
        self.watch(self.backend.close())
    }
}
