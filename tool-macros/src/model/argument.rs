//! A parameter that the model sends, with its `#[arg]` options.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{LitInt, LitStr, Pat, PatType};

use super::parameter::Helpers;
use crate::faults::{Faults, suggestion};
use crate::syntax::{Json, JsonKind, Number, Setting, doc_text, settings};

const OPTIONS: &[&str] = &[
    "rename",
    "description",
    "min",
    "max",
    "min_len",
    "max_len",
    "pattern",
    "format",
    "default",
    "flatten",
];
const FORMATS: &[&str] = &["email", "uri", "uuid", "date", "date-time"];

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

/// An option's value, and where the option's name is written.
pub struct Keyed<T> {
    pub key: Span,
    pub value: T,
}

impl Argument {
    pub fn read(parameter: &PatType, helpers: &Helpers, faults: &mut Faults) -> Self {
        let binding = match &*parameter.pat {
            Pat::Ident(pattern) => pattern.ident.unraw().to_string(),
            _ => String::new(),
        };
        let binding = binding.strip_prefix('_').unwrap_or(&binding).to_owned();
        let mut argument = Self {
            name: binding.clone(),
            binding,
            span: match &*parameter.pat {
                Pat::Ident(pattern) => pattern.ident.span(),
                pattern => pattern.span(),
            },
            renamed: false,
            description: doc_text(&helpers.docs),
            flatten: false,
            min: None,
            max: None,
            min_len: None,
            max_len: None,
            pattern: None,
            format: None,
            default: None,
            has_default: false,
        };
        let lists = helpers.arg.iter().filter_map(|attribute| {
            let list = attribute.meta.require_list();
            let usage = |_| {
                syn::Error::new_spanned(
                    attribute,
                    "`#[arg]` takes a list of options, such as `#[arg(min = 1)]`",
                )
            };
            faults.keep(list.map_err(usage)).map(|list| &list.tokens)
        });
        let options = settings(quote!(#(#lists),*), OPTIONS, &[], faults);
        let flatten = options.iter().find(|option| option.name == "flatten");
        argument.flatten = flatten
            .and_then(|option| faults.keep(option.flag()))
            .unwrap_or(false);
        for option in options.iter().filter(|option| option.name != "flatten") {
            let outcome = argument.set(option);
            faults.keep(outcome);
        }
        argument.check_ranges(faults);
        if argument
            .default
            .as_ref()
            .is_some_and(|default| !argument.admits(default, "default", faults))
        {
            argument.default = None;
        }
        argument
    }

    fn set(&mut self, option: &Setting) -> syn::Result<()> {
        let key = option.span();
        if self.flatten {
            let message = format!(
                "a flattened struct has no property of its own for `{}`; set it on the struct's fields",
                option.name
            );
            return Err(syn::Error::new(key, message));
        }
        match option.name.as_str() {
            "rename" => {
                let name: LitStr = option.value(r#""wireName""#)?;
                (self.name, self.span, self.renamed) = (name.value(), name.span(), true);
            }
            "description" => self.description = Some(option.text()?),
            "min" => {
                self.min = Some(Keyed {
                    key,
                    value: option.value("1")?,
                })
            }
            "max" => {
                self.max = Some(Keyed {
                    key,
                    value: option.value("100")?,
                })
            }
            "min_len" => {
                self.min_len = Some(Keyed {
                    key,
                    value: length(option)?,
                })
            }
            "max_len" => {
                self.max_len = Some(Keyed {
                    key,
                    value: length(option)?,
                })
            }
            "pattern" => {
                self.pattern = Some(Keyed {
                    key,
                    value: pattern(option)?,
                })
            }
            "format" => {
                self.format = Some(Keyed {
                    key,
                    value: format(option)?,
                })
            }
            _ => {
                self.has_default = true;
                self.default = Some(syn::parse2(option.value_tokens("5")?)?);
            }
        }
        Ok(())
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

fn length(option: &Setting) -> syn::Result<u64> {
    let length: LitInt = option.value("10")?;
    let refusal = |_| syn::Error::new(length.span(), "a length is a whole number, 0 or more");
    length.base10_parse().map_err(refusal)
}

fn pattern(option: &Setting) -> syn::Result<String> {
    let pattern: LitStr = option.value(r#"r"^[a-z]+$""#)?;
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

fn format(option: &Setting) -> syn::Result<String> {
    let format: LitStr = option.value(r#""email""#)?;
    let name = format.value();
    if FORMATS.contains(&name.as_str()) {
        return Ok(name);
    }
    let message = format!(
        "the format `{name}` would not be enforced; {}",
        suggestion(&name, FORMATS)
    );
    Err(syn::Error::new(format.span(), message))
}
