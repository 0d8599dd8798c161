//! Definitions, and the check that an implementation matches its definition.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::Path;

use super::{here, owned_type, probe};
use crate::model::Tool;
use crate::syntax::{Function, types};

/// A signature without a body becomes a `const fn` whose result spells that signature as a type.
pub fn definition(tool: &Tool, function: &Function, descriptor: &Ident) -> TokenStream {
    let runtime = &tool.runtime;
    let Function {
        attributes,
        visibility,
        signature,
        ..
    } = function;
    let name = &signature.ident;
    let parameters = tool
        .parameters
        .iter()
        .rev()
        .fold(quote!(#runtime::End), |rest, parameter| {
            let ty = owned_type(tool, &parameter.ty);
            quote!((#ty, #rest))
        });
    let result = tool
        .result
        .as_ref()
        .map(|ty| types::with_lifetime(ty, "'static"));
    let bindings = tool
        .parameters
        .iter()
        .filter_map(|p| Some(&p.argument()?.binding));
    quote! {
        #(#attributes)*
        #[allow(dead_code, clippy::type_complexity)]
        #[must_use]
        #visibility const fn #name() -> #runtime::Signature<#parameters, (#result)> {
            #runtime::Signature::new(&#descriptor, &[#(#bindings),*])
        }
    }
}

/// Walks the definition's parameters beside the function's, each step on the parameter that it checks.
pub fn implements(tool: &Tool, definition: &Path, function: &Function) -> TokenStream {
    let runtime = &tool.runtime;
    let Some(result) = tool.result.as_ref().filter(|_| tool.callable) else {
        return quote!();
    };
    let rest = |span| Ident::new("__rest", here(span));
    let local = rest(Span::call_site());
    let steps = tool.parameters.iter().filter_map(|parameter| {
        let argument = parameter.argument()?;
        let (conditions, ty) = (&parameter.conditions, owned_type(tool, &parameter.ty));
        let (rest, binding) = (rest(argument.span), &argument.binding);
        let step = quote_spanned!(here(argument.span)=> #rest.parameter::<#ty>(#binding));
        Some(quote!(#(#conditions)* let #local = #step;))
    });
    let list = function.signature.paren_token.span.join();
    let (at_end, split) = (rest(list), probe(tool, result, "SPLIT"));
    let end = quote_spanned!(here(list)=> #at_end.end(#split));
    quote! {
        contract: #runtime::Contract::Implements({
            let #local: #runtime::Signature<_, _> = #definition();
            #(#steps)*
            #end
        }),
    }
}
