//! The list inside `#[tool(..)]` or `#[arg(..)]`.
//!
//! darling reads each option on its own first. One that it refuses is reported with its right form
//! and left out, so that it hides neither the next mistake nor the rest of the tool.

use darling::FromMeta;
use darling::ast::{MetaNameValueInvalidExpr, NestedMeta};
use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::{ParseStream, Parser};
use syn::spanned::Spanned;
use syn::{Expr, Lit, Meta};

use crate::faults::{Faults, suggestion};

/// Declares a list's options. Each one's doc comment is its right form, as errors show it.
macro_rules! options {
    ($list:ident { $(#[doc = $form:literal] $(#[darling $setting:tt])? $name:ident: $ty:ty,)* }) => {
        #[derive(Default, ::darling::FromMeta)]
        pub struct $list {
            $($(#[darling $setting])? pub $name: $ty,)*
        }

        impl $crate::syntax::OptionList for $list {
            const FORMS: &[&str] = &[$($form),*];
        }
    };
}
pub(crate) use options;

pub trait OptionList: FromMeta + Default {
    const FORMS: &[&str];

    /// The sound options, and the names of all the known ones that were written.
    fn read(list: TokenStream, faults: &mut Faults) -> (Self, Written) {
        Self::read_among(list, |_| true, faults)
    }

    /// As `read`, knowing only the options that `takes` accepts.
    fn read_among(
        list: TokenStream,
        takes: impl Fn(&str) -> bool,
        faults: &mut Faults,
    ) -> (Self, Written) {
        let forms = Self::FORMS.iter().map(|form| (name_in(form), form.trim()));
        let (names, forms): (Vec<_>, Vec<_>) = forms.filter(|(name, _)| takes(name)).unzip();
        let tokens: Vec<TokenTree> = list.into_iter().collect();
        let is_comma =
            |token: &TokenTree| matches!(token, TokenTree::Punct(p) if p.as_char() == ',');
        let (mut sound, mut written) = (Vec::new(), Vec::new());
        for option in tokens.split(is_comma).filter(|option| !option.is_empty()) {
            let TokenTree::Ident(key) = &option[0] else {
                let known = names.join("`, `");
                let message = format!("this is not an option; expected one of `{known}`");
                faults.on(&option[0], message);
                continue;
            };
            let Some(position) = names.iter().position(|name| key == name) else {
                let name = key.to_string();
                let message = match takes(&name) {
                    true => format!("unknown option `{key}`; {}", suggestion(&name, &names)),
                    false => format!("`{key}` does not apply to this attribute; remove it"),
                };
                faults.on(key, message);
                continue;
            };
            written.push(key.clone());
            let option = TokenStream::from_iter(option.iter().cloned());
            let is_sound = |item: &NestedMeta| Self::from_list(std::slice::from_ref(item)).is_ok();
            let Some(item) = parse_option(option.clone()).filter(is_sound) else {
                let form = forms[position];
                faults.on(option, format!("write this option as {form}"));
                continue;
            };
            sound.push(item);
            if Self::from_list(&sound).is_err() {
                faults.on(key, format!("`{key}` is given twice; keep one"));
                sound.pop();
                written.pop();
            }
        }
        (
            Self::from_list(&sound).unwrap_or_default(),
            Written(written),
        )
    }
}

fn parse_option(tokens: TokenStream) -> Option<NestedMeta> {
    // darling recovers from a value that is no expression, but not from one in braces, such as JSON.
    let error = match syn::parse2(tokens.clone()) {
        Ok(item) => return Some(item),
        Err(error) => error.into(),
    };
    let name_and_tokens = |input: ParseStream| {
        Ok(MetaNameValueInvalidExpr {
            path: input.parse()?,
            eq_token: input.parse()?,
            value: input.parse()?,
            error,
        })
    };
    let item = name_and_tokens.parse2(tokens).ok()?;
    Some(NestedMeta::NameValueInvalidExpr(item))
}

fn name_in(form: &str) -> &str {
    let mut words = form.split([' ', '`', '(']);
    words.find(|word| !word.is_empty()).unwrap_or_default()
}

/// The names of a list's options, sound or not.
pub struct Written(pub Vec<Ident>);

impl Written {
    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|key| key == name)
    }

    pub fn span(&self, name: &str) -> Span {
        let key = self.0.iter().find(|key| *key == name);
        key.map_or_else(Span::call_site, Ident::span)
    }
}

/// An option's value, and where the option's name is written.
pub struct Keyed<T> {
    pub key: Span,
    pub value: T,
}

impl<T> Keyed<T> {
    pub fn try_map<U>(self, map: impl FnOnce(T) -> syn::Result<U>) -> syn::Result<Keyed<U>> {
        let Self { key, value } = self;
        map(value).map(|value| Keyed { key, value })
    }
}

impl<T: FromMeta> FromMeta for Keyed<T> {
    fn from_meta(item: &Meta) -> darling::Result<Self> {
        let key = item.path().span();
        T::from_meta(item).map(|value| Self { key, value })
    }
}

/// The tokens after `=`, for values such as JSON that are not Rust and explain their own mistakes.
///
/// It holds the `Option` itself, since darling's drops values that are not expressions.
#[derive(Default)]
pub struct Tokens(pub Option<TokenStream>);

impl FromMeta for Tokens {
    fn from_none() -> Option<Self> {
        Some(Self(None))
    }

    fn from_expr(value: &Expr) -> darling::Result<Self> {
        Ok(Self(Some(value.to_token_stream())))
    }

    fn from_invalid_expr(item: &MetaNameValueInvalidExpr) -> darling::Result<Self> {
        match item.value.is_empty() {
            true => Err(item.error.clone()),
            false => Ok(Self(Some(item.value.clone()))),
        }
    }
}

/// As [`Tokens`], for an option that may also stand alone.
#[derive(Default)]
pub struct TokensOrWord {
    pub tokens: Option<TokenStream>,
    pub is_word: bool,
}

impl FromMeta for TokensOrWord {
    fn from_none() -> Option<Self> {
        Some(Self::default())
    }

    fn from_word() -> darling::Result<Self> {
        Ok(Self {
            tokens: None,
            is_word: true,
        })
    }

    fn from_expr(value: &Expr) -> darling::Result<Self> {
        Tokens::from_expr(value).map(Self::from)
    }

    fn from_invalid_expr(item: &MetaNameValueInvalidExpr) -> darling::Result<Self> {
        Tokens::from_invalid_expr(item).map(Self::from)
    }
}

impl From<Tokens> for TokensOrWord {
    fn from(Tokens(tokens): Tokens) -> Self {
        Self {
            tokens,
            is_word: false,
        }
    }
}

/// The tokens inside `name(..)`.
pub struct List(pub TokenStream);

impl FromMeta for List {
    fn from_meta(item: &Meta) -> darling::Result<Self> {
        Ok(Self(item.require_list()?.tokens.clone()))
    }
}

/// A string literal, or an expression for a `&str` constant.
pub struct Text(TokenStream);

impl FromMeta for Text {
    fn from_expr(value: &Expr) -> darling::Result<Self> {
        match value {
            Expr::Lit(other) if !matches!(other.lit, Lit::Str(_)) => {
                Err(darling::Error::unexpected_lit_type(&other.lit))
            }
            text => Ok(Self(text.to_token_stream())),
        }
    }
}

impl Text {
    /// The expression, unless it is a literal that `fault` finds fault with.
    pub fn checked(self, fault: fn(&str) -> Option<&'static str>) -> syn::Result<TokenStream> {
        let literal = syn::parse2::<syn::LitStr>(self.0.clone()).ok();
        match literal.and_then(|text| fault(&text.value())) {
            Some(message) => Err(syn::Error::new_spanned(self.0, message)),
            None => Ok(self.0),
        }
    }

    /// The expression, unless it is a blank literal. `option` names it in the error.
    pub fn non_empty(self, option: &str) -> syn::Result<TokenStream> {
        match syn::parse2::<syn::LitStr>(self.0.clone()) {
            Ok(text) if text.value().trim().is_empty() => {
                let message = format!("`{option}` is empty; write one, or remove the option");
                Err(syn::Error::new(text.span(), message))
            }
            _ => Ok(self.0),
        }
    }
}
