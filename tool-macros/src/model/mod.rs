//! What an annotated function means, and every mistake that its spelling shows.

mod argument;
mod example;
mod interface;
mod names;
mod parameter;
mod policy;

use proc_macro2::TokenStream;
use syn::{GenericParam, Path, ReturnType, Safety, Signature, Type, parse_quote};

use crate::faults::Faults;
use crate::syntax::{Function, Setting, settings, types};

pub use argument::Argument;
pub use example::Example;
pub use interface::Interface;
pub use parameter::{Parameter, Source};
pub use policy::Policy;

const OPTIONS: &[&str] = &[
    "name",
    "description",
    "rename_all",
    "tags",
    "similes",
    "example",
    "read_only",
    "idempotent",
    "destructive",
    "confirm",
    "timeout",
    "retries",
    "rate_limit",
    "rate_limit_per_user",
    "cache",
    "blocking",
    "implements",
    "server",
    "client",
    "crate",
];

pub struct Tool {
    /// The runtime's support module.
    pub runtime: Path,
    pub contract: Contract,
    pub side: Side,
    pub parameters: Vec<Parameter>,
    /// `None` if the written type cannot be used.
    pub result: Option<Type>,
    /// Whether a call of the function would compile, and so add no errors to those reported.
    pub callable: bool,
}

/// Where the name, schemas and policies come from.
pub enum Contract {
    Own(Box<Interface>),
    /// `None` if the path is malformed.
    Implements(Option<Path>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Both,
    Server,
    Client,
}

impl Tool {
    /// Reads the tool, and takes our helper attributes off the function.
    pub fn read(options: TokenStream, function: &mut Function, faults: &mut Faults) -> Self {
        let mut options = settings(options, OPTIONS, &["example"], faults);
        let mut take = |name: &str| {
            let index = options.iter().position(|option| option.name == name)?;
            Some(options.remove(index))
        };
        let mut runtime: Path = take("crate")
            .and_then(|option| faults.keep(option.value("renamed_crate")))
            .unwrap_or_else(|| parse_quote!(::tool_runtime));
        runtime.segments.push(parse_quote!(__private));
        let side = side(take("server"), take("client"), function, faults);
        let implements = take("implements");

        let plain = check_signature(&function.signature, faults);
        let result = result(&function.signature, faults);
        let (mut parameters, complete) =
            parameter::read_all(function, implements.is_some(), faults);
        let contract = match implements {
            Some(option) => Contract::Implements(definition(&option, &options, function, faults)),
            None => {
                let interface =
                    Interface::read(&options, function, &mut parameters, complete, faults);
                Contract::Own(Box::new(interface))
            }
        };
        let callable = plain && complete && result.is_some();
        let mut tool = Self {
            runtime,
            contract,
            side,
            parameters,
            result,
            callable,
        };
        if type_parameters(&function.signature).next().is_some() {
            // These types may name a `T` that means nothing outside the function.
            tool.parameters.clear();
            tool.result = None;
        }
        tool
    }
}

fn side(
    server: Option<Setting>,
    client: Option<Setting>,
    function: &Function,
    faults: &mut Faults,
) -> Side {
    let mut set = |option: Option<Setting>| option.filter(|o| faults.keep(o.flag()) == Some(true));
    match (set(server), set(client)) {
        (Some(option), _) | (_, Some(option)) if function.body.is_none() => {
            let side = &option.name;
            let message = format!(
                "a definition belongs to both sides; put `{side}` on the function that implements it"
            );
            faults.at(option.span(), message);
            Side::Both
        }
        (Some(_), Some(client)) => {
            faults.at(
                client.span(),
                "a function with neither `server` nor `client` runs on both sides; remove both",
            );
            Side::Both
        }
        (Some(_), None) => Side::Server,
        (None, Some(_)) => Side::Client,
        (None, None) => Side::Both,
    }
}

/// The path given to `implements`, or `None` if it is malformed.
fn definition(
    option: &Setting,
    others: &[Setting],
    function: &Function,
    faults: &mut Faults,
) -> Option<Path> {
    for other in others {
        let name = &other.name;
        faults.at(
            other.span(),
            format!(
                "`{name}` must be the same for every implementation; move it to the definition"
            ),
        );
    }
    if function.body.is_none() {
        faults.at(option.span(), "an implementation needs a body; add one, or remove `implements` to make this a definition");
    }
    faults.keep(option.value("path::to::definition"))
}

fn type_parameters(signature: &Signature) -> impl Iterator<Item = &GenericParam> {
    let generics = signature.generics.params.iter();
    generics.filter(|generic| !matches!(generic, GenericParam::Lifetime(_)))
}

/// Whether the function is a plain `async fn`.
fn check_signature(signature: &Signature, faults: &mut Faults) -> bool {
    let before = faults.count();
    if signature.asyncness.is_none() {
        faults.on(signature.fn_token, "a tool is an `async fn`; add `async` (and `#[tool(blocking)]` if it computes or blocks for long)");
    }
    if let Safety::Unsafe(keyword) = &signature.safety {
        faults.on(keyword, "a model cannot uphold a safety contract; remove `unsafe` and check the arguments in the body");
    }
    if let Some(generic) = type_parameters(signature).next() {
        faults.on(
            generic,
            "a tool has one schema, so it cannot be generic; use a concrete type",
        );
    }
    faults.count() == before
}

fn result(signature: &Signature, faults: &mut Faults) -> Option<Type> {
    let ReturnType::Type(_, ty) = &signature.output else {
        return Some(parse_quote!(()));
    };
    if let Some(opaque) = types::parts(ty).opaque {
        // A function that is not async has its own error, and `impl Future` is part of that mistake.
        if signature.asyncness.is_some() {
            faults.on(opaque, "the output schema comes from the result's type; name the type instead of `impl Trait`");
        }
        return None;
    }
    Some((**ty).clone())
}
