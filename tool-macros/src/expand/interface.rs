//! The data that a tool's definition is built from. Defaults are left out, to keep it short.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

use super::{owned_type, probe};
use crate::model::{Argument, Example, Interface, Parameter, Policy, Tool};

pub fn own(tool: &Tool, interface: &Interface) -> TokenStream {
    let runtime = &tool.runtime;
    let name = field("name", interface.name.as_ref().map(|(name, _)| name));
    let description = field("description", interface.description.as_ref());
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
        let split = probe(tool, ty, "SPLIT");
        quote!(result: #runtime::result_schema(#split),)
    });
    let policy = policy(&interface.policy);
    quote! {
        contract: #runtime::Contract::Own(&#runtime::Interface {
            #name #description #tags #similes #examples #result #policy
            parameters: &[#(#parameters),*],
            ..#runtime::Interface::EMPTY
        }),
    }
}

fn field(name: &str, value: Option<impl ToTokens>) -> Option<TokenStream> {
    let name = quote::format_ident!("{name}");
    value.map(|value| quote!(#name: #value,))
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
        argument
            .min
            .as_ref()
            .map(|min| rule("Min", min.value.to_string())),
        argument
            .max
            .as_ref()
            .map(|max| rule("Max", max.value.to_string())),
        argument
            .min_len
            .as_ref()
            .map(|min| rule("MinLen", min.value)),
        argument
            .max_len
            .as_ref()
            .map(|max| rule("MaxLen", max.value)),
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

fn policy(policy: &Policy) -> TokenStream {
    let flag = |name, set: bool| field(name, set.then_some(true));
    let some =
        |name, value: Option<TokenStream>| field(name, value.map(|value| optional(Some(value))));
    let duration = |milliseconds: u64| quote!(::core::time::Duration::from_millis(#milliseconds));
    let rate = |(calls, period): (u32, u64)| {
        let period = duration(period);
        quote!((#calls, #period))
    };
    let fields = [
        flag("read_only", policy.read_only),
        flag("idempotent", policy.idempotent),
        flag("destructive", policy.destructive),
        flag("confirm", policy.confirm),
        flag("blocking", policy.blocking),
        field("retries", (policy.retries > 0).then_some(policy.retries)),
        some("timeout", policy.timeout.map(duration)),
        some("cache", policy.cache.map(duration)),
        some("rate_limit", policy.rate_limit.map(rate)),
        some("rate_limit_per_user", policy.rate_limit_per_user.map(rate)),
    ];
    quote!(#(#fields)*)
}
