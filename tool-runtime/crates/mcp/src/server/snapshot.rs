//! What the registry's lists held at one moment, to tell whose view a later change has touched.

use std::ptr;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tool_runtime_core::{Caller, Registry, Tool};

pub(super) struct Snapshot {
    version: u64,
    pub(super) tools: Vec<Tool>,
    pub(super) resources: Vec<Tool>,
    pub(super) prompts: Vec<Tool>,
}

/// All listeners share the latest snapshot, so that an open stream holds no copy of the lists.
#[derive(Default)]
pub(super) struct Snapshots(Mutex<Weak<Snapshot>>);

impl Snapshots {
    pub(super) fn current(&self, registry: &Registry) -> Arc<Snapshot> {
        let mut latest = self.0.lock();
        // Read before the lists, so that a change in between makes the snapshot stale, not wrong.
        let version = *registry.version().borrow();
        if let Some(snapshot) = latest.upgrade().filter(|it| it.version == version) {
            return snapshot;
        }
        let snapshot = Arc::new(Snapshot {
            version,
            tools: registry.list(),
            resources: registry.resources(),
            prompts: registry.prompts(),
        });
        *latest = Arc::downgrade(&snapshot);
        snapshot
    }
}

/// Whether `caller` sees a difference. An entry that was replaced under its old name is one.
pub(super) fn differ_for(caller: &Caller, registry: &Registry, lists: [&[Tool]; 2]) -> bool {
    let [before, after] = lists.map(|list| {
        (list.iter().map(Tool::definition))
            .filter(|definition| registry.permits(caller, definition))
            .map(ptr::from_ref)
    });
    before.ne(after)
}
