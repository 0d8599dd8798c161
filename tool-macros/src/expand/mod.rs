//! Writes the function back, followed by one static that describes it.
//!
//! Every mention of a user's type that needs a trait sits in that static's initialiser, where the
//! compiler reports an unmet bound only once.

mod call;
mod checks;
mod interface;
mod signature;
mod toolset;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::Type;
use syn::ext::IdentExt;

use crate::model::{Contract, Kind, Side, Tool};
use crate::syntax::{Function, types};

pub use toolset::toolset;

pub fn tool(tool: &Tool, function: &Function) -> TokenStream {
    let (name, doc) = descriptor_name(tool, function);
    let item = match function.body {
        Some(_) => kept_function(tool, function),
        None => signature::definition(tool, function, &name),
    };
    let (visibility, descriptor) = (
        &function.visibility,
        descriptor(tool, function, &name, Span::call_site()),
    );
    quote! {
        #item

        #[doc = #doc]
        #[allow(clippy::needless_update)]
        #visibility #descriptor
    }
}

/// The name of the function's descriptor, and its documentation.
fn descriptor_name(tool: &Tool, function: &Function) -> (Ident, String) {
    let function = function.signature.ident.unraw();
    let name = format!("{function}_{}", tool.kind.noun()).to_uppercase();
    let doc = format!(
        "The {} `{function}`, to register it without `discover!`.",
        tool.kind.noun()
    );
    (Ident::new(&name, here(function.span())), doc)
}

/// The static called `name`. Errors at run time give the line of `origin`.
fn descriptor(tool: &Tool, function: &Function, name: &Ident, origin: Span) -> TokenStream {
    let runtime = &tool.runtime;
    let (contract, checks) = match &tool.contract {
        Contract::Own(own) => (
            Some(interface::own(tool, own)),
            Some(checks::all(tool, own)),
        ),
        Contract::Implements(path) => (
            path.as_ref()
                .map(|path| signature::implements(tool, path, function)),
            None,
        ),
    };
    let implementation =
        (function.body.as_ref()).and_then(|_| call::implementation(tool, function));
    let anchor = wasm_anchor(&function.signature.ident.unraw());
    let (ty, module) = (quote!(#runtime::Descriptor), quote!(::core::module_path!()));
    let rest = quote_spanned!(origin=> <#ty>::at(#module));
    quote! {
        static #name: #ty = {
            use #runtime::Fallback as _;
            #checks
            #anchor
            #runtime::submit!(#runtime::Entry(&#name));
            #ty { #contract #implementation ..#rest }
        };
    }
}

/// WebAssembly's linker drops a dependency's object file, constructors and all, unless something
/// in it is used or exported. The name is one that no other symbol can have.
fn wasm_anchor(function: &Ident) -> TokenStream {
    let function = format!("::{function}:");
    quote! {
        #[cfg(target_family = "wasm")]
        #[unsafe(export_name = ::core::concat!(
            "tool ", ::core::module_path!(), #function, ::core::line!(), " ", ::core::env!("CARGO_PKG_VERSION")
        ))]
        static __ANCHOR: ::core::primitive::u8 = 0;
    }
}

pub fn kept_function(tool: &Tool, function: &Function) -> TokenStream {
    let may_go_uncalled = tool.side != Side::Both || !tool.callable;
    let dead_code = may_go_uncalled.then(|| quote!(dead_code,));
    // The author has no say in either: a tool must be async, and takes what the model sends.
    quote! {
        #[allow(#dead_code clippy::unused_async, clippy::too_many_arguments)]
        #function
    }
}

/// A span that errors point at, but that lints know to be generated.
fn here(span: Span) -> Span {
    Span::call_site().located_at(span)
}

/// The spans of the first and last tokens. An expression that starts and ends with them covers all.
fn extent(tokens: &impl ToTokens) -> (Span, Span) {
    let mut spans = tokens
        .to_token_stream()
        .into_iter()
        .map(|token| token.span());
    let first = spans.next().unwrap_or_else(Span::call_site);
    (here(first), here(spans.last().unwrap_or(first)))
}

/// The runtime's path, moved so that errors in what it starts point at `span`.
fn runtime_at(tool: &Tool, span: Span) -> TokenStream {
    let relocate = |mut token: proc_macro2::TokenTree| {
        token.set_span(token.span().located_at(span));
        token
    };
    tool.runtime
        .to_token_stream()
        .into_iter()
        .map(relocate)
        .collect()
}

/// An argument's type as its schema and checks see it.
fn owned_type(tool: &Tool, ty: &Type) -> Type {
    types::with_lifetime(&types::owned(ty, &tool.runtime), "'static")
}

/// A bound that is a constant expression, whatever its type of number.
fn constant(tool: &Tool, value: &syn::Expr) -> TokenStream {
    let (first, _) = extent(value);
    let runtime = runtime_at(tool, first);
    let number = quote_spanned!(first=> #runtime::Constant::checked(#value, #value));
    quote_spanned! {first=>
        #runtime::Constant::new(#value, #number as ::core::primitive::i128, #number as ::core::primitive::f64)
    }
}

/// What separates a function's value from its error. A resource's bytes become a blob on the way.
fn split(tool: &Tool, result: &Type) -> TokenStream {
    let split = probe(tool, result, "SPLIT");
    if tool.kind != Kind::Resource {
        return split;
    }
    let bytes = probe(tool, result, "BYTES");
    quote_spanned!(extent(result).1=> #bytes.or(#split))
}

/// One of the constants through which the runtime tells us what kind of type `ty` is.
fn probe(tool: &Tool, ty: &Type, constant: &str) -> TokenStream {
    let (first, last) = extent(ty);
    let (runtime, constant) = (runtime_at(tool, first), Ident::new(constant, last));
    let ty = types::with_lifetime(ty, "'_");
    quote_spanned!(first=> #runtime::Probe::<#ty>::#constant)
}
