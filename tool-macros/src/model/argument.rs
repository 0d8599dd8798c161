//! A parameter that the model sends, with its `#[arg]` options.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{LitInt, LitStr, Pat, PatType};
use tool_runtime_rules::Format;

use super::options::ArgOptions;
use super::parameter::Helpers;
use crate::faults::{Faults, suggestion};
use crate::syntax::{Json, JsonKind, Keyed, Number, OptionList, doc_text};

pub struct Argument {
    /// The name in Rust, without `r#` or the `_` that marks it unused. Empty for a pattern.
    pub binding: String,
    /// The name in JSON.
    pub name: String,
    /// Where that name is written.
    pub span: Span,
    pub renamed: bool,
    pub description: Option<TokenStream>,
    pub flatten: bool,
    pub secret: bool,
    pub min: Option<Keyed<Number>>,
    pub max: Option<Keyed<Number>>,
    pub min_len: Option<Keyed<u64>>,
    pub max_len: Option<Keyed<u64>>,
    pub pattern: Option<Keyed<String>>,
    pub format: Option<Keyed<String>>,
    pub default: Option<Json>,
    /// Whether `default` was written, even if it was refused.
    pub has_default: bool,
}

impl Argument {
    pub fn read(parameter: &PatType, helpers: &Helpers, faults: &mut Faults) -> Self {
        let (binding, span) = match &*parameter.pat {
            Pat::Ident(pattern) => (pattern.ident.unraw().to_string(), pattern.ident.span()),
            pattern => (String::new(), pattern.span()),
        };
        let binding = binding.strip_prefix('_').unwrap_or(&binding).to_owned();
        let (options, has_default) = options(helpers, faults);
        let described = faults.check(options.description, |text| text.non_empty("description"));
        let mut argument = Self {
            name: (options.rename.as_ref()).map_or_else(|| binding.clone(), LitStr::value),
            span: options.rename.as_ref().map_or(span, LitStr::span),
            renamed: options.rename.is_some(),
            binding,
            description: described.or_else(|| doc_text(&helpers.docs)),
            flatten: options.flatten == Some(true),
            secret: options.secret == Some(true),
            min: options.min,
            max: options.max,
            min_len: faults.check(options.min_len, |option| option.try_map(length)),
            max_len: faults.check(options.max_len, |option| option.try_map(length)),
            pattern: faults.check(options.pattern, |option| option.try_map(pattern)),
            format: faults.check(options.format, |option| option.try_map(format)),
            default: None,
            has_default,
        };
        let default = faults.check(options.default.0, syn::parse2);
        argument.check_ranges(faults);
        argument.default = default.filter(|default| argument.admits(default, "default", faults));
        argument
    }

    /// Reports a range that holds nothing, and forgets it so that no value is blamed for it.
    fn check_ranges(&mut self, faults: &mut Faults) {
        if let (Some(min), Some(max)) = (&self.min, &self.max)
            && min.value.compare(&max.value).is_gt()
        {
            let message = format!(
                "`min` is above `max` ({}), so no value is allowed; swap or change them",
                max.value
            );
            faults.at(min.value.span, message);
            (self.min, self.max) = (None, None);
        }
        if let (Some(min), Some(max)) = (&self.min_len, &self.max_len)
            && min.value > max.value
        {
            let message = format!(
                "`min_len` is above `max_len` ({}), so no value is allowed; swap or change them",
                max.value
            );
            faults.at(min.key, message);
            (self.min_len, self.max_len) = (None, None);
        }
    }

    /// Whether a default or an example's value is within the bounds. Reports it if not.
    pub fn admits(&self, value: &Json, role: &str, faults: &mut Faults) -> bool {
        let Some(breach) = self.breach(value) else {
            return true;
        };
        faults.at(
            value.span,
            format!("this {role} is {breach}; change one of them"),
        );
        false
    }

    fn breach(&self, value: &Json) -> Option<String> {
        let length = match &value.kind {
            JsonKind::Number(number) => {
                let below = self
                    .min
                    .as_ref()
                    .filter(|min| number.compare(&min.value).is_lt());
                let above = self
                    .max
                    .as_ref()
                    .filter(|max| number.compare(&max.value).is_gt());
                return below
                    .map(|min| format!("below `min = {}`", min.value))
                    .or_else(|| above.map(|max| format!("above `max = {}`", max.value)));
            }
            JsonKind::Text(text) => text.chars().count() as u64,
            JsonKind::List(items) => items.len() as u64,
            JsonKind::Object(members) => members.len() as u64,
            JsonKind::Null | JsonKind::Bool(_) => return None,
        };
        let short = self.min_len.as_ref().filter(|min| length < min.value);
        let long = self.max_len.as_ref().filter(|max| length > max.value);
        short
            .map(|min| format!("shorter than `min_len = {}`", min.value))
            .or_else(|| long.map(|max| format!("longer than `max_len = {}`", max.value)))
    }
}

/// The options of all a parameter's `#[arg]` attributes, and whether `default` is among them.
fn options(helpers: &Helpers, faults: &mut Faults) -> (ArgOptions, bool) {
    let lists = helpers.arg.iter().filter_map(|attribute| {
        let message = "`#[arg]` takes a list of options, such as `#[arg(min = 1)]`";
        let list = attribute.meta.require_list();
        let list = faults.keep(list.map_err(|_| syn::Error::new_spanned(attribute, message)));
        list.map(|list| &list.tokens)
    });
    let (options, written) = ArgOptions::read(quote!(#(#lists),*), faults);
    if options.flatten != Some(true) {
        return (options, written.has("default"));
    }
    for key in written.0.iter().filter(|key| *key != "flatten") {
        let message = format!(
            "a flattened struct has no property of its own for `{key}`; set it on the struct's fields"
        );
        faults.on(key, message);
    }
    let only_flatten = ArgOptions {
        flatten: Some(true),
        ..ArgOptions::default()
    };
    (only_flatten, false)
}

fn length(length: LitInt) -> syn::Result<u64> {
    let refusal = |_| syn::Error::new(length.span(), "a length is a whole number, 0 or more");
    length.base10_parse().map_err(refusal)
}

fn pattern(pattern: LitStr) -> syn::Result<String> {
    let reason = match regex_syntax::parse(&pattern.value()) {
        Ok(_) => return Ok(pattern.value()),
        Err(regex_syntax::Error::Parse(error)) => error.kind().to_string(),
        Err(regex_syntax::Error::Translate(error)) => error.kind().to_string(),
        Err(error) => error.to_string(),
    };
    Err(syn::Error::new(
        pattern.span(),
        format!("fix this regular expression: {reason}"),
    ))
}

fn format(format: LitStr) -> syn::Result<String> {
    let name = format.value();
    if Format::named(&name).is_some() {
        return Ok(name);
    }
    let message = format!(
        "the format `{name}` would not be enforced; {}",
        suggestion(&name, &Format::ALL.map(|(name, _)| name))
    );
    Err(syn::Error::new(format.span(), message))
}
