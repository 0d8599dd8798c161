//! What an annotated function means, and every mistake that its spelling shows.

mod address;
mod argument;
mod bounds;
mod example;
mod interface;
mod names;
mod options;
mod parameter;
mod policy;
mod toolset;

use proc_macro2::TokenStream;
use syn::{GenericParam, Path, ReturnType, Safety, Signature, Type, parse_quote};

use crate::faults::Faults;
use crate::syntax::{Function, OptionList, Written, types};
use options::ToolOptions;

pub use address::Kind;
pub use argument::Argument;
pub use bounds::{Bound, Order};
pub use example::Example;
pub use interface::Interface;
pub use parameter::{Parameter, Source};
pub use toolset::{Member, Method, Toolset};

/// Where a function is written.
#[derive(Clone, Copy)]
pub enum Place<'a> {
    Module,
    /// In the `impl` block of `owner`, which may have said `crate = runtime`.
    Toolset {
        owner: &'a Type,
        runtime: Option<&'a Path>,
    },
}

/// A tool, or a resource or prompt, which is a read-only tool with another address.
pub struct Tool {
    pub kind: Kind,
    /// The type whose method it is.
    pub owner: Option<Type>,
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
    pub fn read(
        kind: Kind,
        mut options: TokenStream,
        function: &mut Function,
        place: Place<'_>,
        faults: &mut Faults,
    ) -> Self {
        let uri = (kind == Kind::Resource)
            .then(|| address::take_uri(&mut options, faults))
            .flatten();
        let (mut options, written) =
            ToolOptions::read_among(options, |name| kind.takes(name), faults);
        if kind != Kind::Tool && function.body.is_none() {
            let message = format!("a {} needs a body; add one", kind.noun());
            faults.on(&function.signature.ident, message);
        }
        let (owner, runtime) = match place {
            Place::Module => (None, None),
            Place::Toolset { owner, runtime } => (Some(owner), runtime.cloned()),
        };
        let mut runtime =
            (options.runtime.take().or(runtime)).unwrap_or_else(|| parse_quote!(::tool_runtime));
        runtime.segments.push(parse_quote!(__private));
        let side = side(&options, &written, function, faults);
        let implements = written.has("implements");

        let plain = check_signature(&function.signature, faults);
        let result = result(&function.signature, faults);
        let (mut parameters, complete) = parameter::read_all(function, owner, implements, faults);
        address::check_parameters(kind, &mut parameters, faults);
        let contract = if implements {
            check_implementation(&written, function, faults);
            Contract::Implements(options.implements)
        } else {
            let own = (&mut parameters[..], complete);
            let mut interface = Interface::read(kind, options, &written, function, own, faults);
            if let Some(uri) = &uri {
                address::check_uri(uri, &parameters, complete, faults);
            }
            interface.uri = uri;
            Contract::Own(Box::new(interface))
        };
        let callable = plain && complete && result.is_some();
        let mut tool = Self {
            kind,
            owner: owner.cloned(),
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
    options: &ToolOptions,
    written: &Written,
    function: &Function,
    faults: &mut Faults,
) -> Side {
    let (side, name) = match (options.server == Some(true), options.client == Some(true)) {
        (false, false) => return Side::Both,
        (true, false) => (Side::Server, "server"),
        (false, true) => (Side::Client, "client"),
        (true, true) => {
            let message =
                "a function with neither `server` nor `client` runs on both sides; remove both";
            faults.at(written.span("client"), message);
            return Side::Both;
        }
    };
    if function.body.is_none() {
        let message = format!(
            "a definition belongs to both sides; put `{name}` on the function that implements it"
        );
        faults.at(written.span(name), message);
        return Side::Both;
    }
    side
}

fn check_implementation(written: &Written, function: &Function, faults: &mut Faults) {
    let is_own = |key: &syn::Ident| {
        ["implements", "server", "client", "crate"]
            .iter()
            .any(|own| key == own)
    };
    for key in written.0.iter().filter(|key| !is_own(key)) {
        let message =
            format!("`{key}` must be the same for every implementation; move it to the definition");
        faults.on(key, message);
    }
    if function.body.is_none() {
        faults.at(written.span("implements"), "an implementation needs a body; add one, or remove `implements` to make this a definition");
    }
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
