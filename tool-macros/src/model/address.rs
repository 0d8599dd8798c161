//! What sets resources and prompts apart from tools: how they are reached, and that they only read.

use proc_macro2::{Span, TokenStream};
use syn::parse::{ParseStream, Parser};
use syn::{LitStr, Token};
use tool_runtime_rules::UriTemplate;

use super::{Parameter, Source};
use crate::faults::Faults;

/// Which attribute a function has.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Tool,
    Resource,
    Prompt,
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::Tool, Self::Resource, Self::Prompt];

    /// The attribute's name.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Tool => "tool",
            Self::Resource => "resource",
            Self::Prompt => "prompt",
        }
    }

    /// Whether the attribute takes this option.
    pub fn takes(self, option: &str) -> bool {
        match option {
            "mime_type" => self == Self::Resource,
            "similes" | "example" | "read_only" | "idempotent" | "destructive" | "open_world"
            | "confirm" | "implements" | "server" | "client" => self == Self::Tool,
            _ => true,
        }
    }
}

/// Takes a resource's URI off the front of its options.
pub fn take_uri(options: &mut TokenStream, faults: &mut Faults) -> Option<LitStr> {
    let split = |input: ParseStream| {
        let uri: LitStr = input.parse()?;
        if !input.is_empty() {
            input.parse::<Token![,]>()?;
        }
        Ok((uri, input.parse()?))
    };
    let Ok((uri, rest)) = split.parse2(std::mem::take(options)) else {
        let message = r#"a resource starts with its URI in quotes, as in `#[resource("notes://{id}", title = "A note")]`"#;
        faults.at(Span::call_site(), message);
        return None;
    };
    *options = rest;
    Some(uri)
}

/// Holds a URI's variables to being the arguments. `complete` says that `parameters` lacks none.
pub fn check_uri(uri: &LitStr, parameters: &[Parameter], complete: bool, faults: &mut Faults) {
    let template = match UriTemplate::parse(&uri.value()) {
        Ok(template) => template,
        Err(fault) => return faults.on(uri, fault),
    };
    let arguments = parameters.iter().filter_map(|parameter| {
        let argument = parameter.argument()?;
        // Only the registry sees a struct's fields, and what `#[cfg]` leaves.
        let is_plain = !argument.flatten && parameter.conditions.is_empty();
        Some((is_plain && !argument.name.is_empty()).then_some(argument.name.as_str()))
    });
    if let Some(names) = arguments.collect::<Option<Vec<_>>>().filter(|_| complete) {
        let disagreements = template.disagreements(&names);
        if !disagreements.is_empty() {
            faults.on(uri, disagreements.join(", and "));
        }
    }
}

/// Reports the parameters that this kind of function cannot have.
pub fn check_parameters(kind: Kind, parameters: &mut [Parameter], faults: &mut Faults) {
    for parameter in parameters {
        match &mut parameter.source {
            Source::Context { mutable: true, .. } if kind != Kind::Tool => {
                let message = format!(
                    "a {} changes nothing; take `&ToolContext`, or make it a `#[tool]`",
                    kind.noun()
                );
                faults.on(&parameter.ty, message);
            }
            Source::Argument(argument) if kind == Kind::Tool => {
                if let Some(function) = argument.complete.take() {
                    faults.on(function, "hosts complete only the arguments of prompts and resources; remove `complete`");
                }
            }
            _ => {}
        }
    }
}
