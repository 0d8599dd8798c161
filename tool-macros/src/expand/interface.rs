//! The data that a tool's definition is built from. Defaults are left out, to keep it short.

use std::time::Duration;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use tool_runtime_rules::{Hints, Policy, RateLimit};

use super::{constant, here, owned_type, probe, split};
use crate::model::{Argument, Bound, Example, Interface, Kind, Parameter, Tool};

pub fn own(tool: &Tool, interface: &Interface) -> TokenStream {
    let runtime = &tool.runtime;
    let name = field("name", interface.name.as_ref().map(|(name, _)| name));
    let description = field("description", interface.description.as_ref());
    let title = some("title", interface.title.as_ref());
    let icon = some("icon", interface.icon.as_ref());
    let meta = some("meta", interface.meta.as_ref().map(ToString::to_string));
    let scopes = list("scopes", &interface.scopes);
    let waiver = field("waives_confirm", interface.waives_confirm.then_some(true));
    let tags = list("tags", &interface.tags);
    let similes = list("similes", &interface.similes);
    let examples: Vec<_> = interface
        .examples
        .iter()
        .map(|e| example(tool, e))
        .collect();
    let examples = list("examples", &examples);
    let parameters = tool
        .parameters
        .iter()
        .filter_map(|p| Some(parameter(tool, p, p.argument()?)));
    let result = tool.result.as_ref().map(|ty| {
        let split = split(tool, ty);
        match tool.kind {
            Kind::Prompt => quote!(result: #runtime::prompt_schema(#split),),
            _ => quote!(result: #runtime::result_schema(#split),),
        }
    });
    let address = field("address", address(tool, interface));
    let completions: Vec<_> = tool
        .parameters
        .iter()
        .filter_map(|p| completion(tool, p))
        .collect();
    let completions = list("completions", &completions);
    let (hints, policy) = (
        hints(tool, interface.hints),
        policy(tool, &interface.policy),
    );
    quote! {
        contract: #runtime::Contract::Own(&#runtime::Interface {
            #name #description #title #icon #meta #scopes #tags #similes #examples #result
            #address #completions #hints #waiver #policy
            parameters: &[#(#parameters),*],
            ..#runtime::Interface::EMPTY
        }),
    }
}

fn address(tool: &Tool, interface: &Interface) -> Option<TokenStream> {
    let runtime = &tool.runtime;
    match tool.kind {
        Kind::Tool => None,
        Kind::Prompt => Some(quote!(#runtime::Address::Prompt)),
        Kind::Resource => {
            let (uri, mime_type) = (
                interface.uri.as_ref()?,
                optional(interface.mime_type.as_ref()),
            );
            Some(quote!(#runtime::Address::Resource { uri: #uri, mime_type: #mime_type }))
        }
    }
}

fn completion(tool: &Tool, parameter: &Parameter) -> Option<TokenStream> {
    let Argument { name, complete, .. } = parameter.argument()?;
    let (runtime, conditions, function) =
        (&tool.runtime, &parameter.conditions, complete.as_ref()?);
    let call = proc_macro2::Ident::new("__call", proc_macro2::Span::mixed_site());
    Some(quote! {
        #(#conditions)*
        #runtime::Completion {
            parameter: #runtime::Parameter::new::<#runtime::String>(#name, "", &[]),
            implementation: #runtime::Implementation {
                needs: #runtime::completer_needs(#function),
                call: |#call| #runtime::complete(#function, #call),
            },
        }
    })
}

fn field(name: &str, value: Option<impl ToTokens>) -> Option<TokenStream> {
    let name = quote::format_ident!("{name}");
    value.map(|value| quote!(#name: #value,))
}

fn some(name: &str, value: Option<impl ToTokens>) -> Option<TokenStream> {
    field(name, value.map(|value| optional(Some(value))))
}

fn list(name: &str, items: &[impl ToTokens]) -> Option<TokenStream> {
    field(name, (!items.is_empty()).then(|| quote!(&[#(#items),*])))
}

fn parameter(tool: &Tool, parameter: &Parameter, argument: &Argument) -> TokenStream {
    let runtime = &tool.runtime;
    let Argument {
        name, description, ..
    } = argument;
    let (conditions, ty) = (&parameter.conditions, owned_type(tool, &parameter.ty));
    let description = description.clone().unwrap_or_else(|| quote!(""));
    let rules = [
        argument.flatten.then(|| quote!(Flatten)),
        argument.secret.then(|| quote!(Secret)),
        (argument.range.min.as_ref()).map(|min| bound(tool, "Min", &min.value)),
        (argument.range.max.as_ref()).map(|max| bound(tool, "Max", &max.value)),
        (argument.lengths.min.as_ref()).map(|min| rule("MinLen", length(tool, &min.value))),
        (argument.lengths.max.as_ref()).map(|max| rule("MaxLen", length(tool, &max.value))),
        argument.type_default.then(|| {
            let json = probe(tool, &ty, "DEFAULT_JSON");
            quote!(TypeDefault(#runtime::TypeDefault::of::<#ty>(#json)))
        }),
        argument
            .pattern
            .as_ref()
            .map(|pattern| rule("Pattern", &pattern.value)),
        argument
            .format
            .as_ref()
            .map(|format| rule("Format", &format.value)),
        argument
            .default
            .as_ref()
            .map(|default| rule("Default", default.to_string())),
    ];
    let rules = rules.iter().flatten();
    quote! {
        #(#conditions)*
        #runtime::Parameter::new::<#ty>(#name, #description, &[#(#runtime::Rule::#rules),*])
    }
}

fn bound(tool: &Tool, name: &str, bound: &Bound) -> TokenStream {
    match bound {
        Bound::Literal(number) => rule(name, number.to_string()),
        Bound::Constant(value) => {
            let constant = constant(tool, value);
            rule(&format!("{name}Of"), quote!(&#constant))
        }
    }
}

fn length(tool: &Tool, bound: &Bound) -> TokenStream {
    match bound {
        Bound::Literal(number) => (number.integer().unwrap_or_default() as u64).to_token_stream(),
        Bound::Constant(value) => {
            let constant = constant(tool, value);
            quote_spanned!(here(bound.span())=> #constant.length())
        }
    }
}

fn rule(name: &str, value: impl ToTokens) -> TokenStream {
    let name = quote::format_ident!("{name}");
    quote!(#name(#value))
}

fn example(tool: &Tool, example: &Example) -> TokenStream {
    let runtime = &tool.runtime;
    let input = example.input.to_string();
    let output = optional(example.output.as_ref().map(ToString::to_string));
    let explanation = optional(example.explanation.as_ref());
    quote!(#runtime::Example { input: #input, output: #output, explanation: #explanation })
}

fn optional(value: Option<impl ToTokens>) -> TokenStream {
    match value {
        Some(value) => quote!(::core::option::Option::Some(#value)),
        None => quote!(::core::option::Option::None),
    }
}

fn hints(tool: &Tool, hints: Hints) -> Option<TokenStream> {
    let runtime = &tool.runtime;
    let stated = [
        some("read_only", hints.read_only),
        some("idempotent", hints.idempotent),
        some("destructive", hints.destructive),
        some("open_world", hints.open_world),
    ];
    (hints != Hints::NONE)
        .then(|| quote!(hints: #runtime::Hints { #(#stated)* ..#runtime::Hints::NONE },))
}

fn policy(tool: &Tool, policy: &Policy) -> Option<TokenStream> {
    let runtime = &tool.runtime;
    let duration = |duration: Duration| {
        let milliseconds = duration.as_millis() as u64;
        quote!(::core::time::Duration::from_millis(#milliseconds))
    };
    let rate = |RateLimit { calls, per }| {
        let per = duration(per);
        quote!(#runtime::RateLimit { calls: #calls, per: #per })
    };
    let Policy {
        confirm,
        timeout,
        retries,
        rate_limit,
        rate_limit_per_user,
        cache,
        blocking,
        audit,
    } = *policy;
    let [timeout, cache] = [timeout, cache].map(|time| optional(time.map(duration)));
    let [overall, per_user] =
        [rate_limit, rate_limit_per_user].map(|limit| optional(limit.map(rate)));
    (*policy != Policy::NONE).then(|| {
        quote!(policy: #runtime::Policy {
            confirm: #confirm, timeout: #timeout, retries: #retries, rate_limit: #overall,
            rate_limit_per_user: #per_user, cache: #cache, blocking: #blocking, audit: #audit,
        },)
    })
}
