//! The list inside `#[tool(..)]` or `#[arg(..)]`.
//!
//! Values may be JSON, which is not Rust syntax, so the list is split before any value is parsed.
//! That also keeps one malformed option from hiding the next.

use proc_macro2::{Delimiter, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::{Parse, Parser};
use syn::punctuated::Punctuated;
use syn::{LitBool, LitStr, Token};

use crate::faults::{Faults, suggestion};

/// `name`, `name = value` or `name(list)`.
pub struct Setting {
    pub name: String,
    key: Ident,
    rest: Vec<TokenTree>,
}

/// Splits a list, reporting and dropping the settings that are unknown or repeated.
pub fn settings(
    list: TokenStream,
    known: &[&str],
    repeatable: &[&str],
    faults: &mut Faults,
) -> Vec<Setting> {
    let tokens: Vec<TokenTree> = list.into_iter().collect();
    let is_comma = |token: &TokenTree| matches!(token, TokenTree::Punct(p) if p.as_char() == ',');
    let mut found = Vec::<Setting>::new();
    for (first, rest) in tokens.split(is_comma).filter_map(<[_]>::split_first) {
        let TokenTree::Ident(key) = first else {
            faults.on(
                first,
                format!(
                    "this is not an option; expected one of `{}`",
                    known.join("`, `")
                ),
            );
            continue;
        };
        let name = key.to_string();
        if !known.contains(&name.as_str()) {
            faults.on(
                key,
                format!("unknown option `{name}`; {}", suggestion(&name, known)),
            );
        } else if !repeatable.contains(&name.as_str()) && found.iter().any(|s| s.name == name) {
            faults.on(key, format!("`{name}` is given twice; keep one"));
        } else {
            found.push(Setting {
                name,
                key: key.clone(),
                rest: rest.to_vec(),
            });
        }
    }
    found
}

impl Setting {
    pub fn span(&self) -> Span {
        self.key.span()
    }

    /// `name`, `name = true` or `name = false`.
    pub fn flag(&self) -> syn::Result<bool> {
        if self.rest.is_empty() {
            return Ok(true);
        }
        self.value::<LitBool>("true")
            .map(|flag| flag.value)
            .map_err(|_| self.usage(""))
    }

    /// `name = value`, where `sample` shows the reader a right value.
    pub fn value<T: Parse>(&self, sample: &str) -> syn::Result<T> {
        syn::parse2(self.value_tokens(sample)?).map_err(|_| self.usage(&format!(" = {sample}")))
    }

    /// The tokens after `=`, for values that explain their own mistakes.
    pub fn value_tokens(&self, sample: &str) -> syn::Result<TokenStream> {
        match self.rest.as_slice() {
            [TokenTree::Punct(sign), value @ ..] if sign.as_char() == '=' && !value.is_empty() => {
                Ok(value.iter().cloned().collect())
            }
            _ => Err(self.usage(&format!(" = {sample}"))),
        }
    }

    /// The tokens inside `name(..)`.
    pub fn list(&self, sample: &str) -> syn::Result<TokenStream> {
        match self.rest.as_slice() {
            [TokenTree::Group(list)] if list.delimiter() == Delimiter::Parenthesis => {
                Ok(list.stream())
            }
            _ => Err(self.usage(&format!("({sample})"))),
        }
    }

    /// `name("a", "b")`.
    pub fn strings(&self) -> syn::Result<Vec<LitStr>> {
        const SAMPLE: &str = r#""first", "second""#;
        match Punctuated::<LitStr, Token![,]>::parse_terminated.parse2(self.list(SAMPLE)?) {
            Ok(strings) => Ok(strings.into_iter().collect()),
            Err(_) => Err(self.usage(&format!("({SAMPLE})"))),
        }
    }

    /// `name = "text"` or `name = CONSTANT`, as a `&str` expression.
    pub fn text(&self) -> syn::Result<TokenStream> {
        const SAMPLE: &str = r#""some text""#;
        match self.value::<LitStr>(SAMPLE) {
            Ok(text) if text.value().trim().is_empty() => {
                let message = format!("`{}` is empty; write one for the model to read", self.name);
                Err(syn::Error::new(text.span(), message))
            }
            Ok(text) => Ok(text.into_token_stream()),
            Err(usage) => match self.value(SAMPLE)? {
                syn::Expr::Lit(_) => Err(usage),
                constant => Ok(constant.into_token_stream()),
            },
        }
    }

    fn usage(&self, form: &str) -> syn::Error {
        let Self { name, key, rest } = self;
        syn::Error::new_spanned(
            quote!(#key #(#rest)*),
            format!("write this option as `{name}{form}`"),
        )
    }
}
