//! The glue that calls the function: a closure that reads each parameter in turn.
//!
//! It has no `async` block of its own, which would cost the compiler as much as the function does.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};

use super::{here, owned_type, probe, runtime_at, split};
use crate::model::{Parameter, Side, Source, Tool};
use crate::syntax::{Function, types};

pub fn implementation(tool: &Tool, function: &Function) -> Option<TokenStream> {
    let result = tool.result.as_ref().filter(|_| tool.callable)?;
    let runtime = &tool.runtime;
    let name = &function.signature.ident;
    let call = Ident::new("__call", Span::mixed_site());
    let read = Ident::new("__read", Span::mixed_site());
    let values = tool.parameters.iter().map(|parameter| {
        let (conditions, value) = (&parameter.conditions, value(tool, parameter));
        match parameter.source {
            // `?` would cost the compiler four trait lookups for each argument.
            Source::Argument(_) => quote! {
                #(#conditions)*
                match #call.#value {
                    #runtime::Ok(#read) => #read,
                    #runtime::Err(#read) => return #runtime::Err(#read),
                }
            },
            _ => quote!(#(#conditions)* #call.#value),
        }
    });
    let needs = tool.parameters.iter().filter_map(|parameter| {
        let (conditions, need) = (&parameter.conditions, need(parameter)?);
        Some(quote!(#(#conditions)* #runtime::Need::#need))
    });
    let (split, route) = (split(tool, result), probe(tool, result, "ROUTE"));
    // A future that is not `Send` is reported on the function's name.
    let span = here(name.span());
    let runtime_on_name = runtime_at(tool, span);
    let owner = (tool.owner.as_ref()).map(|owner| quote_spanned!(span=> <#owner>::));
    let services: Vec<_> = tool.parameters.iter().filter_map(service).collect();
    let gate = (!services.is_empty()).then(|| quote_spanned!(span=> Probe::<(#(#services,)*)>::));
    let future = quote_spanned! {span=>
        #runtime_on_name::#gate start(#split, #route, #owner #name(#(#values),*))
    };
    let side = match tool.side {
        Side::Both => None,
        Side::Server => Some(quote!(#[cfg(not(target_family = "wasm"))])),
        Side::Client => Some(quote!(#[cfg(target_family = "wasm")])),
    };
    Some(quote! {
        #side
        implementation: ::core::option::Option::Some(#runtime::Implementation {
            needs: &[#(#needs),*],
            call: |mut #call| #future,
        }),
    })
}

/// The method of the call that yields this parameter.
fn value(tool: &Tool, parameter: &Parameter) -> TokenStream {
    match &parameter.source {
        Source::Argument(_) if types::parts(&parameter.ty).references.is_empty() => {
            let ty = owned_type(tool, &parameter.ty);
            quote!(argument::<#ty>())
        }
        Source::Argument(_) => {
            let ty = types::with_lifetime(&parameter.ty, "'_");
            quote!(borrowed_argument::<#ty>())
        }
        Source::Service {
            service,
            optional: true,
        } => quote!(optional_service::<#service>()),
        Source::Service {
            service,
            optional: false,
        } => quote!(service::<#service>()),
        Source::Context { spelled, .. } => quote!(context::<#spelled>()),
    }
}

fn service(parameter: &Parameter) -> Option<&syn::Type> {
    match &parameter.source {
        Source::Service { service, .. } if parameter.conditions.is_empty() => Some(service),
        _ => None,
    }
}

fn need(parameter: &Parameter) -> Option<TokenStream> {
    match &parameter.source {
        Source::Service {
            service,
            optional: false,
        } => Some(quote!(service::<#service>())),
        Source::Context { mutable: true, .. } => Some(quote!(ContextMut)),
        Source::Context { mutable: false, .. } => Some(quote!(Context)),
        Source::Argument(_) | Source::Service { .. } => None,
    }
}
