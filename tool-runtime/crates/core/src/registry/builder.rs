//! Gathering tools, services and settings into a registry.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use super::catalog::Catalog;
use super::{Access, Registry, Runtime};
use crate::audit::Retention;
use crate::context::Caller;
use crate::limits::Limits;
use crate::policy::{Environment, Hook, Operator};
use crate::schema::Reading;
use crate::store::Store;
use crate::tool::{Address, BuildError, Definition, IntoTool, Policy, Service, Services, Tool};

/// Builds a [`Registry`]. Mistakes are collected, and [`build`](Self::build) reports them together.
#[derive(Default)]
#[must_use]
pub struct RegistryBuilder {
    tools: Vec<Tool>,
    unavailable: BTreeMap<String, String>,
    problems: Vec<String>,
    services: Services,
    instructions: Option<String>,
    store: Option<Store>,
    limits: Option<Limits>,
    reading: Option<Reading>,
    operator: Operator,
    access: Access,
    /// That of the crate that called `discover!`.
    version: Option<&'static str>,
}

impl RegistryBuilder {
    #[doc(hidden)]
    pub fn of_version(version: Option<&'static str>) -> Self {
        Self {
            version,
            ..Self::default()
        }
    }

    /// Adds a tool, a resource, a prompt or a completion.
    pub fn register(mut self, tool: impl IntoTool) -> Self {
        match tool.into_tool() {
            Ok(tool) => self.tools.push(tool),
            Err(error) => self.problems.extend_from_slice(error.problems()),
        }
        self
    }

    /// Adds several tools.
    pub fn register_many(self, tools: impl IntoIterator<Item = impl IntoTool>) -> Self {
        tools.into_iter().fold(self, Self::register)
    }

    /// Whether a tool of this name has been added, configured or not.
    pub fn has(&self, name: &str) -> bool {
        self.unavailable.contains_key(name)
            || self.tools.iter().any(|tool| is_tool_named(tool, name))
    }

    /// Whether a store has been set.
    pub fn has_store(&self) -> bool {
        self.store.is_some()
    }

    /// The version of the crate that called `discover!`, if one did.
    pub fn crate_version(&self) -> Option<&'static str> {
        self.version
    }

    /// Adds everything that another builder has. Where both have a setting, the other's wins.
    pub fn merge(mut self, other: Self) -> Self {
        self.tools.extend(other.tools);
        self.unavailable.extend(other.unavailable);
        self.problems.extend(other.problems);
        self.services.extend(other.services);
        self.operator.merge(other.operator);
        self.access.merge(other.access);
        self.instructions = other.instructions.or(self.instructions);
        self.store = other.store.or(self.store);
        self.limits = other.limits.or(self.limits);
        self.reading = other.reading.or(self.reading);
        self.version = self.version.or(other.version);
        self
    }

    /// Sets advice for the model on using these tools together, which MCP clients get on connecting.
    pub fn instructions(mut self, text: impl Into<String>) -> Self {
        self.instructions = Some(text.into());
        self
    }

    /// Gives `&self` and `#[inject]` parameters of this type their value, which is `Send + Sync`.
    /// An `Arc<T>` also serves those that take `&T`. Each type is provided once.
    pub fn provide<T: Service>(mut self, service: T) -> Self {
        self.services.insert(service);
        self
    }

    /// Withholds a tool that is not configured. A call to it is answered with `hint`, which says
    /// what would turn it on.
    pub fn unavailable(mut self, name: impl Into<String>, hint: impl Into<String>) -> Self {
        let name = name.into();
        self.tools.retain(|tool| !is_tool_named(tool, &name));
        self.unavailable.insert(name, hint.into());
        self
    }

    /// As [`unavailable`](Self::unavailable), for every tool added so far.
    pub fn all_unavailable(mut self, hint: impl Into<String>) -> Self {
        let hint = hint.into();
        let names = self
            .tools
            .drain(..)
            .filter(is_tool)
            .map(|tool| tool.name().to_owned());
        self.unavailable
            .extend(names.map(|name| (name, hint.clone())));
        self
    }

    /// Where state, artifacts and memory are kept. By default they are in memory.
    pub fn store(mut self, store: Store) -> Self {
        self.store = Some(store);
        self
    }

    /// Replaces the default limits.
    pub fn limits(mut self, limits: Limits) -> Self {
        self.limits = Some(limits);
        self
    }

    /// How literally arguments are read.
    pub fn reading(mut self, reading: Reading) -> Self {
        self.reading = Some(reading);
        self
    }

    /// Gives consent in advance to every call of this tool, whatever its arguments and terms.
    pub fn approve(mut self, tool: impl Into<String>) -> Self {
        self.operator.approved.insert(tool.into());
        self
    }

    /// Changes the policy that a tool declares. A destructive tool that asks keeps `confirm`; use
    /// [`approve`](Self::approve) for that.
    pub fn policy(
        mut self,
        tool: impl Into<String>,
        change: impl Fn(&mut Policy) + Send + Sync + 'static,
    ) -> Self {
        self.operator
            .overrides
            .push((tool.into(), Box::new(change)));
        self
    }

    /// Adds a rule of your own. Hooks run in this order before a call, and in reverse after it.
    pub fn hook(mut self, hook: impl Hook) -> Self {
        self.operator.hooks.push(Box::new(hook));
        self
    }

    /// Adds a rule for who may use what, beside scopes. What it refuses is absent for that caller.
    /// It runs for each call and each listed tool, so it must be quick, and must not use the registry.
    pub fn filter(
        mut self,
        permits: impl Fn(&Caller, &Definition) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.access.filters.push(Box::new(permits));
        self
    }

    /// Lets a caller with the scope `broad` use whatever needs `narrow`.
    pub fn scope_implies(mut self, broad: impl Into<String>, narrow: impl Into<String>) -> Self {
        self.access.implied.push((broad.into(), narrow.into()));
        self
    }

    /// How long an idempotency key is remembered. 30 days by default.
    pub fn idempotency_lifetime(mut self, lifetime: Duration) -> Self {
        self.operator.key_lifetime = Some(lifetime);
        self
    }

    /// How much of the [audit trail](crate::audit) is kept.
    pub fn audit_retention(mut self, retention: Retention) -> Self {
        self.operator.retention = Some(retention);
        self
    }

    /// Keys the hashes that stand for secret arguments, so that whoever reads the store cannot test
    /// guesses at them. Every replica needs the same key.
    pub fn hash_key(mut self, key: impl AsRef<[u8]>) -> Self {
        self.operator.hash_key = Some(key.as_ref().into());
        self
    }

    /// Puts each call's arguments, and a failure's text and causes, in its `tracing` span. Only the
    /// arguments that are marked as secret are left out.
    pub fn trace_arguments(mut self) -> Self {
        self.operator.traces_arguments = true;
        self
    }

    /// Builds the registry.
    ///
    /// # Errors
    /// Faulty tools, names used twice, and services that are missing or repeated, each with its place in the source.
    pub fn build(mut self) -> Result<Registry, BuildError> {
        self.problems.extend(self.services.repeats());
        let environment = Environment::new(
            self.services,
            self.store.unwrap_or_else(Store::memory),
            self.limits.unwrap_or_default(),
            self.operator,
        );
        let runtime = Runtime {
            environment: Arc::new(environment),
            instructions: self.instructions,
            reading: self.reading.unwrap_or_default(),
            access: self.access,
        };
        let mut catalog = Catalog {
            unavailable: self.unavailable,
            ..Catalog::default()
        };
        if let Err(error) = catalog.add(self.tools, &runtime) {
            self.problems.extend_from_slice(error.problems());
        }
        BuildError::of(self.problems)?;
        let named = runtime.environment.operator.names();
        let unknown = named
            .filter(|name| !catalog.unavailable.contains_key(*name))
            .filter_map(|name| catalog.named(name).err());
        BuildError::of(
            unknown
                .map(|error| format!("in an approval or a policy override: {error}"))
                .collect(),
        )?;
        Ok(Registry::with(catalog, Arc::new(runtime)))
    }
}

fn is_tool(tool: &Tool) -> bool {
    tool.definition().address == Address::Tool
}

fn is_tool_named(tool: &Tool, name: &str) -> bool {
    tool.name() == name && is_tool(tool)
}
