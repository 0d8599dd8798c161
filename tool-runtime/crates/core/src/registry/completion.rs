//! Suggestions for an argument of a prompt or a URI template.

use std::collections::BTreeMap;

use serde_json::Value;

use super::call::refused;
use super::resources::{List, Target, strings};
use super::{Call, Registry};
use crate::arguments::Arguments;
use crate::context::Caller;
use crate::error::{ErrorKind, ToolError, excerpt};
use crate::json::{Document, Json, MAX_NESTING, Node};
use crate::output::Output;
use crate::schema::local_pointer;

/// Deeper than generated schemas go, and an end to references that form a circle.
const MAX_SCHEMA_DEPTH: usize = 4;

/// What has an argument to complete.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Completable<'a> {
    /// A prompt, by its name.
    Prompt(&'a str),
    /// A resource, by the URI template that it was registered with.
    Resource(&'a str),
}

impl Registry {
    /// Values for `argument` of the prompt or URI template `of`, best first.
    ///
    /// `arguments` holds what has been typed of it, and the other arguments that are known. The
    /// values come from its [completion](crate::Definition::completion) if it has one, or else from
    /// the choices in its schema.
    ///
    /// # Errors
    /// When `caller` has no such prompt, resource or argument, or the completion's function fails.
    pub async fn complete(
        &self,
        of: Completable<'_>,
        argument: &str,
        arguments: &BTreeMap<&str, &str>,
        caller: &Caller,
    ) -> Result<Vec<String>, ToolError> {
        let (Completable::Prompt(key) | Completable::Resource(key)) = of;
        let (list, target, completion) = {
            let library = &self.catalog().library;
            let (list, entries) = match of {
                Completable::Prompt(_) => (List::Prompts, &library.prompts),
                Completable::Resource(_) => (List::Resources, &library.resources),
            };
            let completion = library.completions.get(&(key.into(), argument.into()));
            (list, entries.get(key).cloned(), completion.cloned())
        };
        let target = self.permitted(target, list, key, caller).map_err(refused)?;
        let completion = completion.filter(|own| self.permits(caller, own.tool.definition()));
        let definition = target.tool.definition();
        let Some((_, schema, _)) = definition.arguments().find(|(name, ..)| *name == argument)
        else {
            let message = format!("`{key}` has no argument `{}`", excerpt(argument, 100));
            return Err(refused(ToolError::new(
                ErrorKind::InvalidArguments,
                message,
            )));
        };
        let typed = arguments.get(argument).copied().unwrap_or_default();
        let Some(completion) = completion else {
            let all = choices(schema, &definition.input_schema, MAX_SCHEMA_DEPTH);
            return Ok(matching(all, typed));
        };
        // The function may not take the other arguments, and a form sends those still blank as "".
        let own = &completion.tool.definition().input_schema;
        let takes = |name: &str| {
            own["additionalProperties"] != false || own["properties"].get(name).is_some()
        };
        let others = (arguments.iter().map(|(name, value)| (*name, *value)))
            .filter(|(name, value)| *name != argument && !value.is_empty());
        let given = others.chain([(argument, typed)]);
        // Nothing marks a secret as one in the completion's own call, where hooks and spans see it.
        let is_secret = |pair| {
            let alone = strings([pair].into_iter());
            target.tool.secrets(Arguments::new(&alone), None).is_some()
        };
        let given = given.filter(|&(name, value)| takes(name) && !is_secret((name, value)));
        let given = strings(given);
        let call = Call::of(Target::Found(completion), key, given);
        suggestions(&self.run(call.caller(caller.clone())).await?).map_err(refused)
    }
}

/// The values that a schema spells out.
fn choices(schema: &Value, root: &Value, depth: usize) -> Vec<String> {
    let list = |keyword: &str| schema[keyword].as_array().into_iter().flatten();
    let mut values: Vec<_> = (list("enum").chain(schema.get("const")))
        .filter(|value| !value.is_null())
        .map(|value| value.as_str().map_or_else(|| value.to_string(), Into::into))
        .collect();
    let mut types = list("type").chain(schema.get("type"));
    if values.is_empty() && types.any(|name| name == "boolean") {
        values = vec!["true".into(), "false".into()];
    }
    if let Some(depth) = depth.checked_sub(1) {
        let reference = schema["$ref"].as_str();
        let referred = reference.and_then(|to| root.pointer(&local_pointer(to)?));
        let parts = ["anyOf", "oneOf", "allOf"].into_iter().flat_map(list);
        values.extend((parts.chain(referred)).flat_map(|part| choices(part, root, depth)));
    }
    values
}

/// The choices that hold `typed` in any letter case, with those that start with it first.
fn matching(choices: Vec<String>, typed: &str) -> Vec<String> {
    let typed = typed.to_lowercase();
    let holding = (choices.into_iter()).filter(|choice| choice.to_lowercase().contains(&typed));
    let (starting, rest): (Vec<_>, _) =
        holding.partition(|choice| choice.to_lowercase().starts_with(&typed));
    [starting, rest].concat()
}

fn suggestions(output: &Output) -> Result<Vec<String>, ToolError> {
    let list = Document::parse(output.json(), MAX_NESTING).ok();
    let Some(list) = list.filter(|list| matches!(list.root().node(), Node::Array(_))) else {
        let message = "a completion must return a list of strings or numbers";
        return Err(ToolError::new(ErrorKind::InvalidResult, message));
    };
    let text = |item: Json<'_>| item.as_str().map_or_else(|| item.to_string(), Into::into);
    Ok(list.root().items().map(text).collect())
}
