//! The one rule for what a caller may use. Whatever it may not use does not exist for it.

use std::collections::BTreeSet;
use std::error::Error;
use std::fmt;
use std::sync::Arc;

use super::{Catalog, Registry, Runtime};
use crate::context::Caller;
use crate::error::ToolError;
use crate::tool::Definition;

type Filter = Box<dyn Fn(&Caller, &Definition) -> bool + Send + Sync>;

#[derive(Default)]
pub(super) struct Access {
    pub(super) filters: Vec<Filter>,
    /// Pairs of a broad scope and a narrow one that comes with it.
    pub(super) implied: Vec<(String, String)>,
}

impl Access {
    pub(super) fn merge(&mut self, other: Self) {
        self.filters.extend(other.filters);
        self.implied.extend(other.implied);
    }

    #[inline]
    pub(super) fn permits(&self, caller: &Caller, definition: &Definition) -> bool {
        (definition.scopes.iter()).all(|scope| self.grants(caller, scope))
            && self.passes_filters(caller, definition)
    }

    #[inline]
    fn passes_filters(&self, caller: &Caller, definition: &Definition) -> bool {
        self.filters.iter().all(|keeps| keeps(caller, definition))
    }

    fn grants(&self, caller: &Caller, scope: &str) -> bool {
        if caller.has_scope(scope) {
            return true;
        }
        let (mut sufficient, mut next) = (vec![scope], 0);
        while let Some(&wanted) = sufficient.get(next) {
            for (broad, narrow) in &self.implied {
                if narrow == wanted && !sufficient.contains(&broad.as_str()) {
                    sufficient.push(broad);
                }
            }
            next += 1;
        }
        sufficient.iter().any(|scope| caller.has_scope(scope))
    }

    /// Adds the cause to the error that says there is no such thing, if more scopes would help.
    pub(super) fn explain(
        &self,
        unknown: ToolError,
        caller: &Caller,
        hidden: Option<&Definition>,
    ) -> ToolError {
        match hidden.filter(|it| !it.scopes.is_empty() && self.passes_filters(caller, it)) {
            Some(hidden) => unknown.with_source(InsufficientScope(hidden.scopes.clone())),
            None => unknown,
        }
    }
}

/// The [source](Error::source) of an [`UnknownTool`](crate::ErrorKind::UnknownTool) error, when the
/// tool exists and only scopes keep the caller from it.
#[derive(Clone, Debug)]
pub struct InsufficientScope(Vec<String>);

impl InsufficientScope {
    /// The one behind `error`, if there is one.
    pub fn behind(error: &ToolError) -> Option<&Self> {
        error.source()?.downcast_ref()
    }

    /// All the scopes that the tool needs.
    pub fn needed(&self) -> &[String] {
        &self.0
    }
}

impl fmt::Display for InsufficientScope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the caller needs the scopes `{}`", self.0.join(" "))
    }
}

impl Error for InsufficientScope {}

impl Registry {
    /// Whether `caller` has the definition's scopes and passes every
    /// [filter](super::RegistryBuilder::filter).
    #[inline]
    pub fn permits(&self, caller: &Caller, definition: &Definition) -> bool {
        self.runtime.access.permits(caller, definition)
    }

    /// Whether anything but scopes can keep a caller from something here.
    pub fn has_filters(&self) -> bool {
        !self.runtime.access.filters.is_empty()
    }

    /// This registry as `caller` sees it: its lists, searches and errors have only what `caller`
    /// may use. It is as cheap as a clone, and follows changes. A call is still judged by its own caller.
    #[must_use]
    pub fn seen_by(&self, caller: &Caller) -> Self {
        Self {
            viewer: Some(caller.clone()),
            ..self.clone()
        }
    }

    /// Every scope that something here needs.
    pub fn scopes(&self) -> BTreeSet<String> {
        let catalog = self.catalog();
        let needed = catalog
            .all()
            .flat_map(|entry| &entry.tool.definition().scopes);
        needed.cloned().collect()
    }

    /// An empty registry for a front end's own tools. It shares this one's services, store, hooks
    /// and limits, but not its filters.
    #[must_use]
    pub fn companion(&self) -> Self {
        let runtime = Runtime {
            instructions: self.runtime.instructions.clone(),
            environment: self.runtime.environment.clone(),
            reading: self.runtime.reading,
            access: Access::default(),
        };
        Self::with(Catalog::default(), Arc::new(runtime))
    }

    /// Whether this view of the registry has the definition.
    #[inline]
    pub(super) fn shows(&self, definition: &Definition) -> bool {
        (self.viewer.as_ref()).is_none_or(|viewer| self.permits(viewer, definition))
    }

    /// The error for a name that is unknown or hidden, which reads the same either way.
    #[cold]
    pub(super) fn absent(&self, name: &str, caller: &Caller) -> ToolError {
        let catalog = self.catalog();
        let unknown = catalog.unknown(name, &|definition| self.permits(caller, definition));
        let hidden = catalog.entries.get(name).map(|it| it.tool.definition());
        self.runtime.access.explain(unknown, caller, hidden)
    }
}
