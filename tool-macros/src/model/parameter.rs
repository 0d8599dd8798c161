//! Decides where each parameter's value comes from: the model, a service or the context.

use syn::{Attribute, FnArg, Meta, PatType, Receiver, ReceiverKind, Type, TypeReference};

use super::Argument;
use crate::faults::Faults;
use crate::syntax::{Function, types};

pub struct Parameter {
    /// Its `#[cfg]` attributes, which the compiler has not yet applied.
    pub conditions: Vec<Attribute>,
    pub ty: Type,
    pub source: Source,
}

pub enum Source {
    Argument(Box<Argument>),
    Service {
        service: Box<Type>,
        optional: bool,
    },
    /// `spelled` is the type behind the reference, which the compiler holds to being the context.
    Context {
        spelled: Box<Type>,
        mutable: bool,
    },
}

impl Parameter {
    pub fn argument(&self) -> Option<&Argument> {
        match &self.source {
            Source::Argument(argument) => Some(argument),
            _ => None,
        }
    }
}

/// The usable parameters, and whether those are all of them.
pub fn read_all(
    function: &mut Function,
    owner: Option<&Type>,
    implements: bool,
    faults: &mut Faults,
) -> (Vec<Parameter>, bool) {
    let is_definition = function.body.is_none();
    let inputs = &mut function.signature.inputs;
    let names_context = inputs
        .iter()
        .any(|input| matches!(input, FnArg::Typed(typed) if is_context(&typed.ty)));
    let mut parameters = Vec::<Parameter>::new();
    for input in inputs.iter_mut() {
        let typed = match input {
            FnArg::Typed(typed) => typed,
            FnArg::Receiver(receiver) => {
                // Outside a toolset, the method as a whole is the mistake.
                parameters.extend(faults.check(owner, |owner| receive(receiver, owner)));
                continue;
            }
        };
        let helpers = take_helpers(typed, faults);
        if let Some(attribute) = helpers.arg.first().filter(|_| implements) {
            faults.on(
                attribute,
                "`#[arg]` must be the same for every implementation; move it to the definition",
            );
        }
        let Some(source) = source(typed, &helpers, names_context, faults) else {
            continue;
        };
        let conditions: Vec<_> = typed
            .attrs
            .iter()
            .filter(|a| a.path().is_ident("cfg"))
            .cloned()
            .collect();
        let has_context = || {
            parameters
                .iter()
                .any(|p| matches!(p.source, Source::Context { .. }) && p.conditions.is_empty())
        };
        match source {
            Source::Service { .. } | Source::Context { .. } if is_definition => {
                faults.on(&typed.ty, "a definition lists only what the model sends; services and the context go on its implementations");
            }
            Source::Argument(_) if is_definition && !conditions.is_empty() => {
                faults.on(
                    &conditions[0],
                    "both sides must see the same definition; put `#[cfg]` on the whole of it",
                );
            }
            Source::Context { .. } if is_context(&typed.ty) && has_context() => {
                faults.on(&typed.ty, "a tool takes one context; remove this parameter");
            }
            source => parameters.push(Parameter {
                conditions,
                ty: (*typed.ty).clone(),
                source,
            }),
        }
    }
    let complete = parameters.len() == inputs.len();
    (parameters, complete)
}

/// `&self` is the service of the block's type.
fn receive(receiver: &Receiver, owner: &Type) -> syn::Result<Parameter> {
    let borrowed = match &receiver.kind {
        ReceiverKind::Reference(_, _, mutability) => Some((owner, mutability.is_some())),
        ReceiverKind::Typed(_, ty) => {
            types::as_reference(ty).map(|to| (&*to.elem, to.mutability.is_some()))
        }
        _ => None,
    };
    let message = match borrowed {
        Some((service, false)) => {
            return Ok(Parameter {
                conditions: Vec::new(),
                ty: service.clone(),
                source: Source::Service {
                    service: Box::new(service.clone()),
                    optional: false,
                },
            });
        }
        Some((_, true)) => {
            "calls run side by side and share this value; take `&self`, and keep what changes behind a `Mutex`"
        }
        None => "calls share this value, so none can own it; take `&self`",
    };
    Err(syn::Error::new_spanned(receiver, message))
}

/// The attributes that are ours, which the compiler would refuse on a parameter.
#[derive(Default)]
pub struct Helpers {
    pub docs: Vec<Attribute>,
    pub arg: Vec<Attribute>,
    inject: Option<Attribute>,
}

fn take_helpers(parameter: &mut PatType, faults: &mut Faults) -> Helpers {
    let mut helpers = Helpers::default();
    for attribute in std::mem::take(&mut parameter.attrs) {
        match attribute
            .path()
            .get_ident()
            .map(ToString::to_string)
            .as_deref()
        {
            Some("doc") => helpers.docs.push(attribute),
            Some("arg") => helpers.arg.push(attribute),
            Some("inject") => helpers.inject = Some(attribute),
            Some("serde" | "schemars") => {
                faults.on(attribute, "a parameter is not a struct's field; use `#[arg(..)]`, or move this into a type of your own");
            }
            _ => parameter.attrs.push(attribute),
        }
    }
    helpers
}

fn is_context(ty: &Type) -> bool {
    types::as_reference(ty).is_some_and(|reference| types::is_named(&reference.elem, "ToolContext"))
}

fn source(
    parameter: &PatType,
    helpers: &Helpers,
    names_context: bool,
    faults: &mut Faults,
) -> Option<Source> {
    let ty = &*parameter.ty;
    let parts = types::parts(ty);
    if let Some(opaque) = parts.opaque {
        faults.on(
            opaque,
            "a tool has one schema, so it cannot take `impl Trait`; use a concrete type",
        );
        return None;
    }
    if helpers.arg.is_empty() && types::inside(ty, "Parameters").is_some() {
        faults.on(ty, "a tool needs no `Parameters` wrapper; write `#[arg(flatten)] name: Type` to offer the struct's fields, or list them as parameters");
        return None;
    }
    let borrowed = parts
        .references
        .iter()
        .find(|reference| !types::is_text_slice(reference));
    let source = if let Some(inject) = &helpers.inject {
        if !matches!(inject.meta, Meta::Path(_)) {
            faults.on(
                inject,
                "`#[inject]` takes no options; services are found by their type",
            );
        }
        if is_context(ty) {
            faults.on(inject, "the context is not a service; remove `#[inject]`");
            return None;
        }
        faults.keep(service(ty))?
    } else if let Some(reference) = borrowed {
        faults.keep(context(ty, reference, names_context))?
    } else if types::is_named(ty, "ToolContext") {
        faults.on(
            ty,
            "the context is borrowed; write `&ToolContext`, or `&mut ToolContext` to change state",
        );
        return None;
    } else if let Some(lifetime) = parts
        .references
        .iter()
        .find_map(|r| r.lifetime.as_ref().filter(|l| l.ident == "static"))
    {
        faults.on(
            lifetime,
            "an argument lives only as long as its call; write `&str` or `String`",
        );
        return None;
    } else {
        let argument = Argument::read(parameter, helpers, faults);
        if let Some(text) = parts.references.first().filter(|_| argument.flatten) {
            faults.on(text, "only a struct that owns its fields can be flattened; use `String`, or remove `flatten`");
            return None;
        }
        return Some(Source::Argument(Box::new(argument)));
    };
    if let Some(attribute) = helpers.arg.first() {
        faults.on(attribute, "`#[arg]` describes what the model sends, and it does not send this parameter; remove `#[arg]`");
    }
    Some(source)
}

fn service(ty: &Type) -> syn::Result<Source> {
    let inner = types::inside(ty, "Option");
    let refuse = |message| Err(syn::Error::new_spanned(ty, message));
    let Some(reference) = types::as_reference(inner.unwrap_or(ty)) else {
        return refuse(
            "a service is borrowed; write `&Type`, or `Option<&Type>` if it may be missing",
        );
    };
    if reference.mutability.is_some() {
        return refuse("calls share a service; take `&Type` and keep what changes behind a lock");
    }
    if matches!(types::bare(&reference.elem), Type::TraitObject(_)) {
        return refuse(
            "services are found by their concrete type; provide an `Arc<dyn Trait>` and take `&Arc<dyn Trait>`",
        );
    }
    Ok(Source::Service {
        service: reference.elem.clone(),
        optional: inner.is_some(),
    })
}

/// A borrowed parameter that is no service can only be the context. It may be so under another
/// name, which a trait decides, unless its spelling or another parameter rules that out.
fn context(ty: &Type, reference: &TypeReference, names_context: bool) -> syn::Result<Source> {
    let target = &*reference.elem;
    let is_whole_type = types::as_reference(ty).is_some();
    let context = Source::Context {
        spelled: reference.elem.clone(),
        mutable: reference.mutability.is_some(),
    };
    let message = if types::is_named(target, "ToolContext") {
        if is_whole_type {
            return Ok(context);
        }
        "every call has a context; write `&ToolContext` or `&mut ToolContext` alone"
    } else if matches!(types::bare(target), Type::Slice(_)) {
        "a list cannot be borrowed from the arguments; write `Vec<T>`"
    } else if types::is_named(target, "String") || types::is_named(target, "str") {
        "write `&str` or `String`"
    } else if names_context || !is_whole_type {
        "the model cannot send a reference; take it by value, or mark a service with `#[inject]`"
    } else {
        return Ok(context);
    };
    Err(syn::Error::new_spanned(reference, message))
}
