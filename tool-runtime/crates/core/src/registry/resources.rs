//! Reading resources and getting prompts. Once found, each takes the path of a tool's call.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::call::refused;
use super::catalog::{Entry, no_such};
use super::request::Parts;
use super::{Call, Registry};
use crate::arguments::Input;
use crate::context::Caller;
use crate::error::{ErrorKind, ToolError, excerpt};
use crate::json::{Document, Node};
use crate::output::{Output, PromptMessage, Resource};
use crate::store::updates::Updates;
use crate::tool::{Address, Definition, Tool};

/// What a call's name stands for.
pub(super) enum Target {
    Tool,
    Resource,
    Prompt,
    /// Something that has been looked up.
    Found(Arc<Entry>),
}

/// Where something that is missing was looked for.
#[derive(Clone, Copy)]
pub(super) enum List {
    Resources,
    Prompts,
    Tools,
}

impl List {
    fn of(entry: &Entry) -> Self {
        match entry.tool.definition().address {
            Address::Resource { .. } => Self::Resources,
            Address::Tool => Self::Tools,
            _ => Self::Prompts,
        }
    }
}

impl<'a> Call<'a> {
    /// A read of the resource at `uri`. Its contents are the output's
    /// [`resources`](Output::resources).
    #[inline]
    pub fn resource(uri: impl Into<Cow<'a, str>>) -> Self {
        Self::of(Target::Resource, uri, "")
    }

    /// A request for a prompt. The output's JSON is a list of [`PromptMessage`]s.
    #[inline]
    pub fn prompt(name: impl Into<Cow<'a, str>>, arguments: impl Into<Input<'a>>) -> Self {
        Self::of(Target::Prompt, name, arguments)
    }
}

impl Registry {
    /// Reads a resource, as the default caller. [`Call::resource`] can name another.
    ///
    /// # Errors
    /// [`NotFound`](ErrorKind::NotFound) if nothing is at `uri`, and otherwise as for a tool's call.
    pub async fn read(&self, uri: &str) -> Result<Vec<Resource>, ToolError> {
        let output = self.run(Call::resource(uri)).await?;
        Ok(output.resources().cloned().collect())
    }

    /// Gets a prompt's messages, as the default caller. [`Call::prompt`] can name another.
    ///
    /// # Errors
    /// [`NotFound`](ErrorKind::NotFound) if there is no such prompt, and otherwise as for a tool's call.
    pub async fn prompt<'a>(
        &'a self,
        name: &'a str,
        arguments: impl Into<Input<'a>>,
    ) -> Result<Vec<PromptMessage>, ToolError> {
        let output = self.run(Call::prompt(name, arguments)).await?;
        output.parse().map_err(ToolError::from_error)
    }

    /// Every resource and resource template, sorted by URI. [`seen_by`](Self::seen_by) leaves out
    /// those that a caller may not read.
    pub fn resources(&self) -> Vec<Tool> {
        self.shown(&self.catalog().library.resources)
    }

    /// Every prompt, sorted by name.
    pub fn prompts(&self) -> Vec<Tool> {
        self.shown(&self.catalog().library.prompts)
    }

    fn shown(&self, entries: &BTreeMap<String, Arc<Entry>>) -> Vec<Tool> {
        let tools = entries.values().map(|entry| &entry.tool);
        tools
            .filter(|tool| self.shows(tool.definition()))
            .cloned()
            .collect()
    }

    /// Removes a prompt by its name, or a resource by the URI or template that it was registered
    /// with. Its completions go with it.
    pub fn unregister_at(&self, name_or_uri: &str) -> Option<Tool> {
        let removed = self.edit(|catalog| catalog.library.remove(name_or_uri).ok_or(()));
        Some(removed.ok()?.tool.clone())
    }

    /// Tells the subscribers of `uri` that it has changed, here and in every process on this store.
    /// A tool uses [`ToolContext::resource_updated`](crate::ToolContext::resource_updated).
    ///
    /// # Errors
    /// When the store fails. This process's subscribers are told all the same.
    pub async fn resource_updated(&self, uri: impl Into<String>) -> Result<(), ToolError> {
        self.store().announce(&[uri.into()]).await
    }

    /// Starts to listen for updates. A front end checks with [`resolve`](Self::resolve) that its
    /// caller may read what it watches.
    ///
    /// # Errors
    /// When the store fails.
    pub async fn updates(&self) -> Result<Updates, ToolError> {
        self.store().updates().await
    }

    /// Whether a resource has ever been registered. A client that was told of one may go on asking.
    pub fn has_had_resources(&self) -> bool {
        self.catalog().library.has_had_resources
    }

    /// As [`has_had_resources`](Self::has_had_resources), for prompts.
    pub fn has_had_prompts(&self) -> bool {
        self.catalog().library.has_had_prompts
    }

    /// Looks up a call's resource or prompt ahead of [`run`](Self::run), which then need not. Gives
    /// its definition, and what [`is_plain`](Self::is_plain) would say of it.
    ///
    /// # Errors
    /// When there is nothing at the call's address for its caller, or its URI is refused.
    pub fn resolve<'c>(&self, call: &'c mut Call<'_>) -> Result<(&'c Definition, bool), ToolError> {
        call.0.target = Target::Found(self.locate(&mut call.0).map_err(refused)?.into_owned());
        let Target::Found(entry) = &call.0.target else {
            unreachable!("it has just been set")
        };
        Ok((entry.tool.definition(), entry.is_plain()))
    }

    /// What a call is for. A resource's arguments are taken from its URI.
    #[inline]
    pub(super) fn locate(&self, call: &mut Parts<'_>) -> Result<Cow<'_, Arc<Entry>>, ToolError> {
        match call.target {
            Target::Tool => self.entry(&call.name, &call.caller),
            _ => self.locate_in_library(call).map(Cow::Owned),
        }
    }

    fn locate_in_library(&self, call: &mut Parts<'_>) -> Result<Arc<Entry>, ToolError> {
        let (name, caller) = (&*call.name, &call.caller);
        match &call.target {
            // The call may have been given another caller since.
            Target::Found(entry) => {
                self.permitted(Some(entry.clone()), List::of(entry), name, caller)
            }
            Target::Resource => {
                let (entry, arguments) = self.find_resource(name, caller)?;
                call.arguments = arguments.into();
                Ok(entry)
            }
            _ => {
                let found = self.catalog().library.prompts.get(name).cloned();
                self.permitted(found, List::Prompts, name, caller)
            }
        }
    }

    /// A resource that the caller may not read still shadows the looser templates, which would
    /// otherwise be a way around its scopes.
    fn find_resource(
        &self,
        uri: &str,
        caller: &Caller,
    ) -> Result<(Arc<Entry>, Document<'static>), ToolError> {
        let limit = self.limits().argument_bytes;
        if uri.len() > limit {
            return Err(ToolError::limit_exceeded(
                "the URI is too long",
                "argument_bytes",
                limit,
            ));
        }
        let found = self
            .catalog()
            .library
            .resource(uri)
            .map(|(entry, variables)| {
                let arguments =
                    variables.map(|all| strings(all.iter().map(|(name, value)| (*name, &**value))));
                (entry.clone(), arguments)
            });
        let Some((entry, arguments)) = found else {
            return Err(self.not_found(List::Resources, uri, caller));
        };
        let entry = self.permitted(Some(entry), List::Resources, uri, caller)?;
        let refusal = |fault| {
            let message = format!("the URI `{}` is refused: {fault}", excerpt(uri, 100));
            ToolError::new(ErrorKind::InvalidArguments, message)
        };
        Ok((entry, arguments.map_err(refusal)?))
    }

    /// What was found for a URI or a prompt's name, if `caller` may use it.
    pub(super) fn permitted(
        &self,
        found: Option<Arc<Entry>>,
        list: List,
        key: &str,
        caller: &Caller,
    ) -> Result<Arc<Entry>, ToolError> {
        match found {
            Some(entry) if self.permits(caller, entry.tool.definition()) => Ok(entry),
            hidden => {
                let hidden = hidden.as_ref().map(|entry| entry.tool.definition());
                Err(self
                    .runtime
                    .access
                    .explain(self.not_found(list, key, caller), caller, hidden))
            }
        }
    }

    #[cold]
    fn not_found(&self, list: List, key: &str, caller: &Caller) -> ToolError {
        let seen = self.seen_by(caller);
        let (what, known) = match list {
            List::Resources => ("resource", seen.resources()),
            List::Prompts => ("prompt", seen.prompts()),
            List::Tools => return self.absent(key, caller),
        };
        ToolError::not_found(no_such(
            what,
            key,
            known.iter().map(|tool| tool.definition().key()),
        ))
    }
}

/// Puts what a resource's or prompt's function returned in the one form that front ends deal with.
#[inline]
pub(super) fn shaped(output: Output, of: &Definition, uri: &str) -> Result<Output, ToolError> {
    match &of.address {
        Address::Resource { mime_type, .. } => {
            let is_json = of.output_schema.is_some();
            (output.into_contents(uri, mime_type.as_deref(), is_json)).map_err(refused)
        }
        Address::Prompt => output.into_messages().map_err(refused),
        _ => Ok(output),
    }
}

/// Arguments that are all text.
pub(super) fn strings<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> Document<'static> {
    let mut document = Document::of(Node::Null);
    let texts = pairs.flat_map(|(name, value)| [name, value]);
    let nodes: Vec<_> = texts
        .map(|text| Node::Text(document.add_text(text)))
        .collect();
    let members = document.add_children(nodes);
    document.set_root(Node::Object(members));
    document
}
