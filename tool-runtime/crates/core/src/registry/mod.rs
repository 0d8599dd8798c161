//! The set of tools that every front end calls into.

mod access;
mod batch;
mod builder;
mod call;
mod catalog;
mod client;
mod completion;
mod library;
mod request;
mod resources;
mod search;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard};

use tokio::sync::watch;

use access::Access;
pub use access::InsufficientScope;
pub use builder::RegistryBuilder;
use catalog::{Catalog, Entry, UNIMPLEMENTED};
pub use client::client_answer;
pub use completion::Completable;
pub use request::Call;

use crate::context::Caller;
use crate::error::ToolError;
use crate::limits::Limits;
use crate::policy::Environment;
use crate::schema::Reading;
use crate::store::Store;
use crate::tool::{BuildError, IntoTool, Tool};

/// Tools by name, with the services, store and limits that their calls use.
///
/// Clones are cheap and share their tools, so one registered through any clone is offered by all.
#[derive(Clone)]
pub struct Registry {
    tools: Arc<Tools>,
    runtime: Arc<Runtime>,
    /// Whose view this is. Without one it has everything, as its operator sees it.
    viewer: Option<Caller>,
}

struct Tools {
    catalog: RwLock<Catalog>,
    /// The entries as they were built. Most registries never change, and then calls on different
    /// cores share no lock and no reference count. There is a map for each length of name, so that
    /// a lookup compares few.
    original: Vec<BTreeMap<String, Arc<Entry>>>,
    is_edited: AtomicBool,
    /// Counts the changes to the catalog.
    version: watch::Sender<u64>,
}

/// What a registry shares with its subsets.
struct Runtime {
    environment: Arc<Environment>,
    instructions: Option<String>,
    reading: Reading,
    access: Access,
}

impl Registry {
    /// A builder with no tools. `discover!` gives one that has your annotated functions.
    pub fn builder() -> RegistryBuilder {
        RegistryBuilder::default()
    }

    fn with(catalog: Catalog, runtime: Arc<Runtime>) -> Self {
        let longest = catalog.entries.keys().map(String::len).max();
        let mut original = vec![BTreeMap::new(); longest.unwrap_or_default() + 1];
        for (name, entry) in &catalog.entries {
            original[name.len()].insert(name.clone(), entry.clone());
        }
        let tools = Arc::new(Tools {
            original,
            is_edited: false.into(),
            catalog: catalog.into(),
            version: watch::Sender::new(0),
        });
        Self {
            tools,
            runtime,
            viewer: None,
        }
    }

    #[inline]
    fn catalog(&self) -> RwLockReadGuard<'_, Catalog> {
        self.tools
            .catalog
            .read()
            .unwrap_or_else(PoisonError::into_inner)
    }

    #[inline]
    fn entry(&self, name: &str, caller: &Caller) -> Result<Cow<'_, Arc<Entry>>, ToolError> {
        let as_long = self.tools.original.get(name.len());
        let found = match as_long.and_then(|entries| entries.get(name)) {
            Some(entry) if !self.tools.is_edited.load(Ordering::Acquire) => {
                Some(Cow::Borrowed(entry))
            }
            _ => self.catalog().entries.get(name).cloned().map(Cow::Owned),
        };
        (found.filter(|entry| self.permits(caller, entry.tool.definition())))
            .ok_or_else(|| self.absent(name, caller))
    }

    /// Whether a tool has no use for a call's approver, progress or id, so that a front end can skip them.
    ///
    /// # Errors
    /// As for [`get`](Self::get), in the registry that `caller` sees.
    #[inline]
    pub fn is_plain(&self, name: &str, caller: &Caller) -> Result<bool, ToolError> {
        Ok(self.entry(name, caller)?.is_plain())
    }

    fn edit<T, E>(&self, edit: impl FnOnce(&mut Catalog) -> Result<T, E>) -> Result<T, E> {
        self.tools.is_edited.store(true, Ordering::Release);
        let edited = edit(
            &mut self
                .tools
                .catalog
                .write()
                .unwrap_or_else(PoisonError::into_inner),
        )?;
        self.tools.version.send_modify(|version| *version += 1);
        Ok(edited)
    }

    /// Adds a tool, a resource, a prompt or a completion.
    ///
    /// # Errors
    /// When the tool is faulty, its name is taken, or it needs a service that was not provided.
    pub fn register(&self, tool: impl IntoTool) -> Result<(), BuildError> {
        self.register_many([tool])
    }

    /// Adds all of the tools, or none.
    ///
    /// # Errors
    /// As for [`register`](Self::register).
    pub fn register_many(
        &self,
        tools: impl IntoIterator<Item = impl IntoTool>,
    ) -> Result<(), BuildError> {
        let tools = tools
            .into_iter()
            .map(IntoTool::into_tool)
            .collect::<Result<_, _>>()?;
        self.edit(|catalog| catalog.add(tools, &self.runtime))
    }

    /// Removes a tool and returns it. Calls that have started run on.
    pub fn unregister(&self, name: &str) -> Option<Tool> {
        self.edit(|catalog| catalog.remove(name).ok_or(())).ok()
    }

    /// The tool of this name.
    ///
    /// # Errors
    /// [`UnknownTool`](crate::ErrorKind::UnknownTool), with the nearest name or with what would
    /// turn the tool on.
    pub fn get(&self, name: &str) -> Result<Tool, ToolError> {
        match &self.viewer {
            Some(viewer) => Ok(self.entry(name, viewer)?.tool.clone()),
            None => Ok(self.catalog().find(name)?.tool.clone()),
        }
    }

    /// Whether there is a tool of this name.
    pub fn has(&self, name: &str) -> bool {
        (self.catalog().entries.get(name)).is_some_and(|entry| self.shows(entry.tool.definition()))
    }

    /// Every tool, sorted by name.
    pub fn list(&self) -> Vec<Tool> {
        self.catalog()
            .entries
            .values()
            .filter(|entry| self.shows(entry.tool.definition()))
            .map(|entry| entry.tool.clone())
            .collect()
    }

    /// The tools that exist but are not configured or not implemented here, each with what would turn it on.
    pub fn unavailable(&self) -> Vec<(String, String)> {
        let catalog = self.catalog();
        let unimplemented = catalog
            .client_tools
            .iter()
            .filter(|(_, entry)| self.shows(entry.tool.definition()))
            .map(|(name, _)| (name.clone(), UNIMPLEMENTED.to_owned()));
        catalog
            .unavailable
            .clone()
            .into_iter()
            .chain(unimplemented)
            .collect()
    }

    /// A registry of just these tools, resources and prompts. It shares services, store and limits with this one, but not
    /// later changes to the set of tools.
    ///
    /// # Errors
    /// When a name is unknown.
    pub fn only(
        &self,
        names: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self, ToolError> {
        let catalog = self.catalog();
        let groups = names.into_iter().map(|name| catalog.named(name.as_ref()));
        Ok(self.subset(&catalog, groups.collect::<Result<Vec<_>, _>>()?.concat()))
    }

    /// As [`only`](Self::only), for the tools that have any of these tags.
    ///
    /// # Errors
    /// When no tool has one of the tags.
    pub fn tagged(
        &self,
        tags: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self, ToolError> {
        let catalog = self.catalog();
        let groups = tags.into_iter().map(|tag| catalog.with_tag(tag.as_ref()));
        Ok(self.subset(&catalog, groups.collect::<Result<Vec<_>, _>>()?.concat()))
    }

    fn subset(&self, whole: &Catalog, entries: Vec<Arc<Entry>>) -> Self {
        self.having(whole.part(entries))
    }

    /// This registry, and this view of it, with other tools.
    fn having(&self, catalog: Catalog) -> Self {
        Self {
            viewer: self.viewer.clone(),
            ..Self::with(catalog, self.runtime.clone())
        }
    }

    /// The builder's [`instructions`](RegistryBuilder::instructions).
    pub fn instructions(&self) -> Option<&str> {
        self.runtime.instructions.as_deref()
    }

    /// The limits that calls are held to.
    pub fn limits(&self) -> &Limits {
        &self.runtime.environment.limits
    }

    /// How literally arguments are read.
    pub fn reading(&self) -> Reading {
        self.runtime.reading
    }

    /// Where state, artifacts and memory are kept.
    pub fn store(&self) -> &Store {
        &self.runtime.environment.store
    }

    /// A number that grows whenever anything is registered or unregistered.
    pub fn version(&self) -> watch::Receiver<u64> {
        self.tools.version.subscribe()
    }
}

impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set()
            .entries(self.catalog().entries.keys())
            .finish()
    }
}
