//! Checks that need more than the signature's spelling, left for the compiler to run.
//!
//! Each is a free `const _`, since inline `const {}` blocks are not evaluated by `cargo check`.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use tool_runtime_rules::name_fault;

use super::{constant, here, owned_type, probe};
use crate::model::{Argument, Bound, Interface, Kind, Order, Parameter, Tool};
use crate::syntax::{Json, JsonKind, Number};

pub fn all(tool: &Tool, interface: &Interface) -> TokenStream {
    let mut checks = TokenStream::new();
    // A resource is known by its URI, and a prompt's name need not fit an identifier.
    if let Some((name, span)) = &interface.name
        && tool.kind != Kind::Resource
        && name_fault(name).is_none()
    {
        checks.extend(unique_name(tool.kind.noun(), name, *span));
    }
    for parameter in &tool.parameters {
        let Some(argument) = parameter.argument() else {
            continue;
        };
        checks.extend(of_argument(tool, interface, parameter, argument));
    }
    checks
}

/// Exported macros share the crate's root, so a second tool of this name is "defined multiple times".
fn unique_name(noun: &str, name: &str, span: Span) -> TokenStream {
    let guard = format!("{noun}_{}_needs_a_unique_name", name.replace('-', "_dash_"));
    let guard = Ident::new(&guard, here(span));
    quote_spanned! {here(span)=>
        #[doc(hidden)]
        #[allow(non_local_definitions)]
        #[macro_export]
        macro_rules! #guard { () => {} }
    }
}

/// One constant for the argument, which stops at its first mistake: `min` and `max` on a string are one.
fn of_argument(
    tool: &Tool,
    interface: &Interface,
    parameter: &Parameter,
    argument: &Argument,
) -> Option<TokenStream> {
    let ty = owned_type(tool, &parameter.ty);
    let mut steps = Vec::new();
    for bound in argument.range.each() {
        steps.push(step(bound.key, "expect_number", quote!()));
        steps.push(step(
            bound.value.span(),
            "expect_bound",
            self::bound(tool, &bound.value),
        ));
    }
    for length in argument.lengths.each() {
        steps.push(step(length.key, "expect_length", quote!()));
    }
    let mut orders: Vec<_> = (argument.range.order().into_iter())
        .chain(argument.lengths.order())
        .collect();
    for text_rule in [&argument.pattern, &argument.format].into_iter().flatten() {
        steps.push(step(text_rule.key, "expect_text", quote!()));
    }
    if let Some(default) = &argument.default {
        steps.push(step(default.span, "expect_default", literal(tool, default)));
        orders.extend(argument.orders(default, "default"));
    }
    if argument.flatten {
        steps.push(step(argument.span, "expect_struct", quote!()));
    }
    for example in interface
        .examples
        .iter()
        .filter(|_| !argument.flatten && !argument.name.is_empty())
    {
        match example.value_of(&argument.name) {
            Some(Json {
                kind: JsonKind::Null,
                ..
            })
            | None
                if argument.has_default => {}
            Some(value) => {
                steps.push(step(value.span, "expect_example", literal(tool, value)));
                orders.extend(argument.orders(value, "example"));
            }
            None => {
                let (name, optional) = (&argument.name, probe(tool, &ty, "OPTIONAL"));
                steps.push(step(
                    example.input.span,
                    "expect_optional",
                    quote!(#optional, #name),
                ));
            }
        }
    }
    for order in orders.iter().filter(|order| order.holds().is_none()) {
        let Order {
            low,
            high,
            span,
            message,
        } = order;
        let (low, high) = (bound(tool, low), bound(tool, high));
        steps.push(step(*span, "expect_order", quote!(#low, #high, #message)));
    }
    if steps.is_empty() {
        return None;
    }
    let (conditions, shape, local) = (
        &parameter.conditions,
        probe(tool, &ty, "SHAPE"),
        local(Span::call_site()),
    );
    Some(quote! {
        #(#conditions)*
        const _: () = {
            let #local = #shape;
            #(#steps)*
        };
    })
}

fn local(span: Span) -> Ident {
    Ident::new("__shape", here(span))
}

fn step(span: Span, method: &str, arguments: TokenStream) -> TokenStream {
    let (shape, method) = (local(span), Ident::new(method, here(span)));
    quote_spanned!(here(span)=> #shape.#method(#arguments);)
}

fn bound(tool: &Tool, bound: &Bound) -> TokenStream {
    match bound {
        Bound::Literal(value) => number(tool, value),
        Bound::Constant(value) => {
            let constant = constant(tool, value);
            quote!(#constant.literal())
        }
    }
}

fn number(tool: &Tool, number: &Number) -> TokenStream {
    let (runtime, float) = (&tool.runtime, number.float());
    match number.integer() {
        Some(integer) => quote!(#runtime::Literal::Integer(#integer)),
        None => quote!(#runtime::Literal::Float(#float)),
    }
}

fn literal(tool: &Tool, value: &Json) -> TokenStream {
    let runtime = &tool.runtime;
    match &value.kind {
        JsonKind::Null => quote!(#runtime::Literal::Null),
        JsonKind::Bool(_) => quote!(#runtime::Literal::Bool),
        JsonKind::Number(value) => number(tool, value),
        JsonKind::Text(_) => quote!(#runtime::Literal::Text),
        JsonKind::List(_) => quote!(#runtime::Literal::List),
        JsonKind::Object(_) => quote!(#runtime::Literal::Object),
    }
}
