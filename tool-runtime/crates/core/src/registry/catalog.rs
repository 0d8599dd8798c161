//! Tools by name, and what to say when a name is wrong.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use super::Runtime;
use super::library::Library;
use super::search::Index;
use crate::error::{ErrorKind, ToolError, excerpt, nearest};
use crate::policy::RegisteredTool;
use crate::tool::{Address, BuildError, Definition, Tool};

/// Why a definition is not on offer. It may be meant for a client, or its body may have been forgotten.
pub(super) const UNIMPLEMENTED: &str = "nothing implements it on this side, and there is no client to ask; unless it \
    is meant for a client, write a `#[tool(implements = ..)]` function in a place that `discover!` names";

#[derive(Default)]
pub(super) struct Catalog {
    pub(super) entries: BTreeMap<String, Arc<Entry>>,
    /// Tools that only a client implements. No front end sees them until they are moved to `entries`.
    pub(super) client_tools: BTreeMap<String, Arc<Entry>>,
    /// For each tool that is not configured, what would turn it on.
    pub(super) unavailable: BTreeMap<String, String>,
    pub(super) library: Library,
    /// Built by the first search after a change.
    pub(super) index: OnceLock<Index>,
}

/// A registered tool. Subsets share it, and so its rate limit and its cache.
pub(super) type Entry = RegisteredTool;

impl Catalog {
    pub(super) fn of(entries: Vec<Arc<Entry>>) -> Self {
        let mut catalog = Self::default();
        for entry in entries {
            match entry.tool.definition().address {
                Address::Tool => drop(catalog.entries.insert(entry.tool.name().to_owned(), entry)),
                _ => catalog.library.insert(entry),
            }
        }
        catalog
    }

    /// Adds all of the tools, or none.
    pub(super) fn add(&mut self, tools: Vec<Tool>, runtime: &Runtime) -> Result<(), BuildError> {
        let (mut added, mut problems) = (BTreeMap::<_, Arc<Entry>>::new(), Vec::new());
        let mut others = Vec::new();
        for tool in tools.into_iter().flat_map(Tool::with_completions) {
            problems.extend(tool.missing_services(&runtime.environment.services));
            if tool.definition().address != Address::Tool {
                others.push(Arc::new(Entry::new(
                    tool,
                    &runtime.environment,
                    &mut problems,
                )));
                continue;
            }
            let taken = [&self.entries, &self.client_tools, &added];
            if let Some(first) = taken.iter().find_map(|tools| tools.get(tool.name())) {
                problems.push(format!(
                    "{tool} has the same name as the one at {}; rename one of them",
                    first.tool.origin()
                ));
            }
            let entry = Entry::new(tool, &runtime.environment, &mut problems);
            added.insert(entry.tool.name().to_owned(), Arc::new(entry));
        }
        problems.extend(self.library.problems_with(&others));
        BuildError::of(problems)?;
        others
            .into_iter()
            .for_each(|entry| self.library.insert(entry));
        self.unavailable.retain(|name, _| !added.contains_key(name));
        let is_for_client =
            |_: &String, entry: &mut Arc<Entry>| entry.tool.definition().client_only;
        self.client_tools
            .extend(added.extract_if(.., is_for_client));
        self.entries.extend(added);
        self.index.take();
        Ok(())
    }

    pub(super) fn remove(&mut self, name: &str) -> Option<Tool> {
        self.index.take();
        let removed = self
            .entries
            .remove(name)
            .or_else(|| self.client_tools.remove(name))?;
        Some(removed.tool.clone())
    }

    /// Some of these tools. Those that are kept for a client here are kept for it there.
    pub(super) fn part(&self, entries: Vec<Arc<Entry>>) -> Self {
        let mut part = Self::of(entries);
        let is_kept = |name: &String, _: &mut _| self.client_tools.contains_key(name);
        part.client_tools
            .extend(part.entries.extract_if(.., is_kept));
        part.library.adopt_completions(&self.library);
        part
    }

    /// Every tool, on offer or kept for a client, and every resource and prompt.
    pub(super) fn all(&self) -> impl Iterator<Item = &Arc<Entry>> {
        self.entries
            .values()
            .chain(self.client_tools.values())
            .chain(self.library.all())
    }

    /// The tool, resources and prompt that an operator may mean by `name`.
    pub(super) fn named(&self, name: &str) -> Result<Vec<Arc<Entry>>, ToolError> {
        let mut found: Vec<_> = self.library.named(name).cloned().collect();
        match self.find_on_either_side(name) {
            Ok(tool) => found.push(tool.clone()),
            Err(unknown) if found.is_empty() => return Err(unknown),
            Err(_) => {}
        }
        Ok(found)
    }

    pub(super) fn find_on_either_side(&self, name: &str) -> Result<&Arc<Entry>, ToolError> {
        self.client_tools
            .get(name)
            .map_or_else(|| self.find(name), Ok)
    }

    #[inline]
    pub(super) fn find(&self, name: &str) -> Result<&Arc<Entry>, ToolError> {
        self.entries
            .get(name)
            .ok_or_else(|| self.unknown(name, &|_| true))
    }

    #[cold]
    pub(super) fn unknown(&self, name: &str, is_seen: &dyn Fn(&Definition) -> bool) -> ToolError {
        let is_seen = |entry: &&Arc<Entry>| is_seen(entry.tool.definition());
        let seen = self.entries.values().filter(is_seen);
        let names: Vec<_> = seen.map(|entry| entry.tool.name()).collect();
        let message = match self.unavailable.get(name) {
            Some(hint) => format!("the tool `{name}` is not configured: {hint}"),
            None if self.client_tools.get(name).filter(is_seen).is_some() => {
                format!("the tool `{name}` cannot run here: {UNIMPLEMENTED}")
            }
            None if self.entries.is_empty() => {
                "no tools are registered; `discover!` finds them only in the crates and modules that it names".into()
            }
            None => no_such("tool", name, names.into_iter()),
        };
        ToolError::new(ErrorKind::UnknownTool, message)
    }

    pub(super) fn with_tag(&self, tag: &str) -> Result<Vec<Arc<Entry>>, ToolError> {
        let has_tag =
            |entry: &&Arc<Entry>| entry.tool.definition().tags.iter().any(|own| own == tag);
        let entries: Vec<_> = self.all().filter(has_tag).cloned().collect();
        if entries.is_empty() {
            let tags = self.all().flat_map(|entry| &entry.tool.definition().tags);
            let tags: BTreeSet<_> = tags.cloned().collect();
            return Err(ToolError::new(
                ErrorKind::UnknownTool,
                no_such("tag", tag, tags.iter().map(String::as_str)),
            ));
        }
        Ok(entries)
    }
}

pub(super) fn no_such<'a>(
    what: &str,
    name: &str,
    known: impl ExactSizeIterator<Item = &'a str> + Clone,
) -> String {
    let advice = match nearest(name, known.clone()) {
        Some(near) => format!("; did you mean `{near}`?"),
        None if (1..=20).contains(&known.len()) => {
            format!(
                "; the {what}s are `{}`",
                known.collect::<Vec<_>>().join("`, `")
            )
        }
        None => String::new(),
    };
    format!("there is no {what} named `{}`{advice}", excerpt(name, 100))
}
