//! Writes the function back, followed by one static that describes it.
//!
//! Every mention of a user's type that needs a trait sits in that static's initialiser, where the
//! compiler reports an unmet bound only once.

mod call;
mod checks;
mod interface;
mod signature;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::Type;
use syn::ext::IdentExt;

use crate::model::{Contract, Side, Tool};
use crate::syntax::{Function, types};

pub fn tool(tool: &Tool, function: &Function) -> TokenStream {
    if function.signature.receiver().is_some() {
        // An `impl` block cannot hold the static.
        return kept_function(tool, function);
    }
    let runtime = &tool.runtime;
    let Function {
        visibility,
        signature,
        ..
    } = function;
    let function_name = signature.ident.unraw();
    let descriptor = Ident::new(
        &format!("{}_TOOL", function_name.to_string().to_uppercase()),
        here(function_name.span()),
    );
    let doc = format!("The tool `{function_name}`, to register it without `discover!`.");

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
    let (item, implementation) = match function.body {
        Some(_) => (
            kept_function(tool, function),
            call::implementation(tool, function),
        ),
        None => (signature::definition(tool, function, &descriptor), None),
    };
    let anchor = wasm_anchor(&function_name);
    quote! {
        #item

        #[doc = #doc]
        #[allow(clippy::needless_update)]
        #visibility static #descriptor: #runtime::Descriptor = {
            use #runtime::Fallback as _;
            #checks
            #anchor
            #runtime::submit!(#runtime::Entry(&#descriptor));
            #runtime::Descriptor {
                #contract
                #implementation
                ..#runtime::Descriptor::at(::core::module_path!())
            }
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

fn kept_function(tool: &Tool, function: &Function) -> TokenStream {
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

/// One of the constants through which the runtime tells us what kind of type `ty` is.
fn probe(tool: &Tool, ty: &Type, constant: &str) -> TokenStream {
    let (first, last) = extent(ty);
    let (runtime, constant) = (runtime_at(tool, first), Ident::new(constant, last));
    let ty = types::with_lifetime(ty, "'_");
    quote_spanned!(first=> #runtime::Probe::<#ty>::#constant)
}
