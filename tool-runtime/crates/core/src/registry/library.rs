//! The part of a catalog that is not tools: resources by URI, prompts by name, and their completions.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use tool_runtime_rules::{UriTemplate, Variables};

use super::catalog::Entry;
use crate::tool::{Address, ContextUse, Definition, Tool};

#[derive(Default)]
pub(super) struct Library {
    /// By URI or URI template.
    pub(super) resources: BTreeMap<String, Arc<Entry>>,
    /// The resources that have variables, closest fit first.
    templates: Vec<(UriTemplate, Arc<Entry>)>,
    pub(super) prompts: BTreeMap<String, Arc<Entry>>,
    /// By what they belong to, and the argument.
    pub(super) completions: HashMap<(String, String), Arc<Entry>>,
    pub(super) has_had_resources: bool,
    pub(super) has_had_prompts: bool,
}

impl Library {
    pub(super) fn all(&self) -> impl Iterator<Item = &Arc<Entry>> {
        self.resources.values().chain(self.prompts.values())
    }

    /// The resources and prompts that have this name or URI.
    pub(super) fn named(&self, name: &str) -> impl Iterator<Item = &Arc<Entry>> {
        self.all().filter(move |entry| {
            entry.tool.name() == name || entry.tool.definition().address.uri() == Some(name)
        })
    }

    /// The prompt of this name, or the resource that was registered with this URI or template.
    pub(super) fn get(&self, key: &str) -> Option<&Arc<Entry>> {
        self.prompts.get(key).or_else(|| self.resources.get(key))
    }

    /// A sentence for each reason that these cannot be added.
    pub(super) fn problems_with(&self, entries: &[Arc<Entry>]) -> Vec<String> {
        let (mut added, mut problems) = (Self::default(), Vec::new());
        let mut report = |tool: &Tool, fault: String| problems.push(format!("{tool}: {fault}"));
        for entry in entries {
            let (tool, definition) = (&entry.tool, entry.tool.definition());
            if !definition.read_only || tool.context_use() == ContextUse::Write {
                let fault = "it must be read-only, and so take `&ToolContext` without `mut`";
                report(tool, fault.into());
            }
            if definition.address.uri().is_some() && tool.takes_secrets() {
                let fault =
                    "a URI is shown to models and logged by proxies, so it cannot hold a secret";
                report(tool, fault.into());
            }
            for fault in address_faults(definition) {
                report(tool, fault);
            }
            if let Some(first) = self.rival(definition).or_else(|| added.rival(definition)) {
                report(tool, format!("{} has the same address", first.tool));
            }
            added.insert(entry.clone());
        }
        for entry in entries {
            let Address::Completion { of, argument } = &entry.tool.definition().address else {
                continue;
            };
            let target = self.get(of).or_else(|| added.get(of));
            let mut arguments = target
                .iter()
                .flat_map(|of| of.tool.definition().arguments());
            if !arguments.any(|(name, ..)| name == argument) {
                let fault = format!("no prompt or resource `{of}` has an argument `{argument}`");
                report(&entry.tool, fault);
            }
        }
        problems
    }

    /// What is already at a definition's address.
    fn rival(&self, definition: &Definition) -> Option<&Arc<Entry>> {
        match &definition.address {
            Address::Resource { uri, .. } => self.resources.get(uri).or_else(|| {
                let template = UriTemplate::parse(uri).ok()?;
                let mut templates = self.templates.iter();
                Some(&templates.find(|(own, _)| own.has_shape_of(&template))?.1)
            }),
            Address::Completion { of, argument } => {
                self.completions.get(&(of.clone(), argument.clone()))
            }
            _ => self.prompts.get(&definition.name),
        }
    }

    pub(super) fn insert(&mut self, entry: Arc<Entry>) {
        let address = entry.tool.definition().address.clone();
        self.has_had_resources |= address.uri().is_some();
        self.has_had_prompts |= address == Address::Prompt;
        match address {
            Address::Resource { uri, .. } => {
                if uri.contains('{')
                    && !self.resources.contains_key(&uri)
                    && let Ok(template) = UriTemplate::parse(&uri)
                {
                    let rank = Reverse(template.specificity());
                    let place = (self.templates)
                        .partition_point(|(own, _)| Reverse(own.specificity()) <= rank);
                    self.templates.insert(place, (template, entry.clone()));
                }
                self.resources.insert(uri, entry)
            }
            Address::Completion { of, argument } => self.completions.insert((of, argument), entry),
            _ => self.prompts.insert(entry.tool.name().to_owned(), entry),
        };
    }

    /// Takes from `whole` the completions of what is here.
    pub(super) fn adopt_completions(&mut self, whole: &Self) {
        let mut completions = whole.completions.clone();
        completions.retain(|(of, _), _| self.get(of).is_some());
        self.completions = completions;
    }

    /// Removes what [`get`](Self::get) finds, with its completions.
    pub(super) fn remove(&mut self, key: &str) -> Option<Arc<Entry>> {
        let removed = (self.prompts.remove(key)).or_else(|| self.resources.remove(key))?;
        self.templates
            .retain(|(_, entry)| !Arc::ptr_eq(entry, &removed));
        self.completions.retain(|(of, _), _| of != key);
        Some(removed)
    }

    /// The resource that fits `uri` most closely, and its arguments or why they are refused.
    pub(super) fn resource<'a>(
        &'a self,
        uri: &'a str,
    ) -> Option<(&'a Arc<Entry>, Result<Variables<'a>, String>)> {
        if let Some(fixed) = self.resources.get(uri).filter(|_| !uri.contains('{')) {
            return Some((fixed, Ok(Vec::new())));
        }
        let mut templates = self.templates.iter();
        templates.find_map(|(template, entry)| Some((entry, template.read(uri).transpose()?)))
    }
}

fn address_faults(definition: &Definition) -> Vec<String> {
    match definition.address.uri().map(UriTemplate::parse) {
        Some(Ok(template)) => {
            let parameters: Vec<_> = definition.arguments().map(|(name, ..)| name).collect();
            template.disagreements(&parameters)
        }
        Some(Err(fault)) => vec![fault],
        None => Vec::new(),
    }
}
