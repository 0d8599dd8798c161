//! A parameter that the model sends, with its `#[arg]` options.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{LitStr, Pat, PatType, Path};
use tool_runtime_rules::Format;

use super::bounds::{Bound, Bounds, Order};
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
    /// The function that suggests its values.
    pub complete: Option<Path>,
    pub range: Bounds,
    pub lengths: Bounds,
    pub pattern: Option<Keyed<String>>,
    pub format: Option<Keyed<String>>,
    pub default: Option<Json>,
    /// Whether `default` stands alone, for `Default::default()`.
    pub type_default: bool,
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
            complete: options.complete,
            secret: options.secret == Some(true),
            range: Bounds {
                min: options.min,
                max: options.max,
                of_length: false,
            }
            .checked(faults),
            lengths: Bounds {
                min: faults.check(options.min_len, |option| option.try_map(length)),
                max: faults.check(options.max_len, |option| option.try_map(length)),
                of_length: true,
            }
            .checked(faults),
            pattern: faults.check(options.pattern, |option| option.try_map(pattern)),
            format: faults.check(options.format, |option| option.try_map(format)),
            default: None,
            type_default: options.default.is_word,
            has_default,
        };
        let default = faults.check(options.default.tokens, syn::parse2);
        argument.default = default.filter(|default| argument.admits(default, "default", faults));
        argument
    }

    /// Whether a default or an example's value is within the literal bounds. Reports it if not.
    pub fn admits(&self, value: &Json, role: &str, faults: &mut Faults) -> bool {
        let mut orders = self.orders(value, role).into_iter();
        let breach = orders.find(|order| order.holds() == Some(false));
        breach
            .map(|order| faults.at(order.span, order.message))
            .is_none()
    }

    /// What must hold for a default or an example's value to be within the bounds.
    pub fn orders(&self, value: &Json, role: &str) -> Vec<Order> {
        let length = match &value.kind {
            JsonKind::Number(number) => return self.range.around(number.clone(), role),
            JsonKind::Text(text) => text.chars().count(),
            JsonKind::List(items) => items.len(),
            JsonKind::Object(members) => members.len(),
            JsonKind::Null | JsonKind::Bool(_) => return Vec::new(),
        };
        self.lengths.around(Number::count(length, value.span), role)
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

fn length(length: Bound) -> syn::Result<Bound> {
    match &length {
        Bound::Literal(number) if number.to_string().parse::<u64>().is_err() => Err(
            syn::Error::new(number.span, "a length is a whole number, 0 or more"),
        ),
        _ => Ok(length),
    }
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
