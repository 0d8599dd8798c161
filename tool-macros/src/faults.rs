//! Gathers independent mistakes, so that one compilation reports them all.

use std::fmt::Display;

use proc_macro2::{Span, TokenStream};
use quote::ToTokens;

#[derive(Default)]
pub struct Faults(Vec<syn::Error>);

impl Faults {
    pub fn at(&mut self, span: Span, message: impl Display) {
        self.0.push(syn::Error::new(span, message));
    }

    pub fn on(&mut self, tokens: impl ToTokens, message: impl Display) {
        self.0.push(syn::Error::new_spanned(tokens, message));
    }

    /// The value, or `None` with its error recorded.
    pub fn keep<T>(&mut self, result: syn::Result<T>) -> Option<T> {
        result.map_err(|error| self.0.push(error)).ok()
    }

    /// What `check` makes of a value, if there is one and it passes.
    pub fn check<T, U>(
        &mut self,
        value: Option<T>,
        check: impl FnOnce(T) -> syn::Result<U>,
    ) -> Option<U> {
        self.keep(check(value?))
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn into_compile_errors(self) -> TokenStream {
        self.0
            .into_iter()
            .map(syn::Error::into_compile_error)
            .collect()
    }
}

/// The candidate that `written` is probably a misspelling of.
fn nearest<'a>(written: &str, candidates: &[&'a str]) -> Option<&'a str> {
    let written = written.to_lowercase();
    candidates
        .iter()
        .map(|name| (strsim::jaro_winkler(&written, &name.to_lowercase()), *name))
        .filter(|(likeness, _)| *likeness > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| name)
}

/// The end of a message about an unknown word: the nearest candidate, or else all of them.
pub fn suggestion(written: &str, candidates: &[&str]) -> String {
    match nearest(written, candidates) {
        Some(name) => format!("did you mean `{name}`?"),
        None if candidates.is_empty() => "remove it".to_owned(),
        None => format!("expected one of `{}`", candidates.join("`, `")),
    }
}
