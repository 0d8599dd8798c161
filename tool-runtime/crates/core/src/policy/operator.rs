//! What whoever runs the tools may decide over their authors' heads.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use super::hooks::ErasedHook;
use crate::audit::Retention;
use crate::tool::{Policy, Tool};

const DEFAULT_KEY_LIFETIME: Duration = Duration::from_secs(30 * 24 * 60 * 60);

type Override = Box<dyn Fn(&mut Policy) + Send + Sync>;

#[derive(Default)]
pub(crate) struct Operator {
    pub(crate) approved: BTreeSet<String>,
    pub(crate) overrides: Vec<(String, Override)>,
    pub(crate) hooks: Vec<Box<dyn ErasedHook>>,
    pub(crate) key_lifetime: Option<Duration>,
    pub(crate) traces_arguments: bool,
    pub(crate) retention: Option<Retention>,
    pub(crate) hash_key: Option<Arc<[u8]>>,
}

impl Operator {
    pub(crate) fn merge(&mut self, other: Self) {
        self.approved.extend(other.approved);
        self.overrides.extend(other.overrides);
        self.hooks.extend(other.hooks);
        self.key_lifetime = other.key_lifetime.or(self.key_lifetime);
        self.retention = other.retention.or(self.retention);
        self.hash_key = other.hash_key.or(self.hash_key.take());
        self.traces_arguments |= other.traces_arguments;
    }

    /// The tools that the operator has named.
    pub(crate) fn names(&self) -> impl Iterator<Item = &String> {
        self.approved
            .iter()
            .chain(self.overrides.iter().map(|(name, _)| name))
    }

    pub(super) fn key_lifetime(&self) -> Duration {
        self.key_lifetime.unwrap_or(DEFAULT_KEY_LIFETIME)
    }

    /// The tool with its overrides applied. Those that it cannot have are added to `problems`.
    pub(super) fn overrule(&self, tool: Tool, problems: &mut Vec<String>) -> Tool {
        let mut policy = tool.definition().policy.clone();
        let overrides = self
            .overrides
            .iter()
            .filter(|(name, _)| name == tool.name());
        overrides.for_each(|(_, change)| change(&mut policy));
        if policy == tool.definition().policy {
            return tool;
        }
        let tool = tool.with_policy(policy);
        let faults = tool.definition().faults();
        problems.extend(faults.map(|fault| format!("{tool}, with its policy overridden: {fault}")));
        tool
    }
}
