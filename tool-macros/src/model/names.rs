//! The names that a model sees.

use proc_macro2::Span;
use syn::LitStr;
use tool_runtime_rules::{MAX_NAME_LENGTH, name_fault};

use super::{Parameter, Source};
use crate::faults::{Faults, suggestion};

const CASES: &[&str] = &[
    "camelCase",
    "PascalCase",
    "snake_case",
    "kebab-case",
    "SCREAMING_SNAKE_CASE",
    "SCREAMING-KEBAB-CASE",
    "lowercase",
    "UPPERCASE",
];

/// Holds a tool's name to what OpenAI, Anthropic, Gemini and Bedrock all accept.
pub fn check_tool_name(name: &str, span: Span) -> syn::Result<()> {
    let Some(reason) = name_fault(name) else {
        return Ok(());
    };
    let message = format!(
        "model providers reject this name, as {reason}; set `name` to at most {MAX_NAME_LENGTH} ASCII letters, digits, `_` and `-`, starting with a letter or `_`"
    );
    Err(syn::Error::new(span, message))
}

/// Applies `rename_all`, with serde's meanings, to the arguments that have no name of their own.
pub fn rename_all(case: &LitStr, parameters: &mut [Parameter]) -> syn::Result<()> {
    let convert: fn(&str) -> String = match case.value().as_str() {
        "camelCase" => |name| capitalise_words(name, 1),
        "PascalCase" => |name| capitalise_words(name, 0),
        "snake_case" | "lowercase" => str::to_owned,
        "kebab-case" => |name| name.replace('_', "-"),
        "SCREAMING_SNAKE_CASE" | "UPPERCASE" => str::to_ascii_uppercase,
        "SCREAMING-KEBAB-CASE" => |name| name.to_ascii_uppercase().replace('_', "-"),
        unknown => {
            let message = format!("unknown case `{unknown}`; {}", suggestion(unknown, CASES));
            return Err(syn::Error::new(case.span(), message));
        }
    };
    for parameter in parameters {
        if let Source::Argument(argument) = &mut parameter.source
            && !argument.renamed
        {
            argument.name = convert(&argument.name);
        }
    }
    Ok(())
}

fn capitalise_words(name: &str, first_word: usize) -> String {
    let mut joined = String::new();
    for (index, word) in name.split('_').filter(|word| !word.is_empty()).enumerate() {
        let mut letters = word.chars();
        if index >= first_word {
            joined.extend(letters.next().map(|letter| letter.to_ascii_uppercase()));
        }
        joined.extend(letters);
    }
    joined
}

pub fn check_argument_names(parameters: &[Parameter], faults: &mut Faults) {
    let mut taken = Vec::new();
    for parameter in parameters {
        let Some(argument) = parameter.argument().filter(|argument| !argument.flatten) else {
            continue;
        };
        let name = &argument.name;
        if name.is_empty() {
            faults.at(argument.span, "the model needs a name for this parameter; write `name: Type`, or `#[arg(flatten)]` to offer a struct's fields");
        } else if !parameter.conditions.is_empty() {
            // Two `#[cfg]`s may exclude each other. The registry sees what is left.
        } else if taken.contains(&name) {
            faults.at(
                argument.span,
                format!("another parameter is already sent as `{name}`; rename one of them"),
            );
        } else {
            taken.push(name);
        }
    }
}
