//! Doc comments as descriptions.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Attribute, Expr, Lit};

/// The doc comment as a constant `&str` expression, unless it is missing or blank.
pub fn doc_text(attributes: &[Attribute]) -> Option<TokenStream> {
    let lines: Vec<&Expr> = attributes
        .iter()
        .filter(|attribute| attribute.path().is_ident("doc"))
        .filter_map(|attribute| Some(&attribute.meta.require_name_value().ok()?.value))
        .collect();
    match lines
        .iter()
        .copied()
        .map(literal)
        .collect::<Option<Vec<_>>>()
    {
        Some(lines) => {
            let text = unindent(&lines.join("\n"));
            (!text.is_empty()).then(|| text.to_token_stream())
        }
        // `#[doc = include_str!(..)]` has no value until the compiler expands it.
        None => Some(quote!(::core::concat!(#(#lines, "\n"),*))),
    }
}

fn literal(expression: &Expr) -> Option<String> {
    match expression {
        Expr::Group(group) => literal(&group.expr),
        Expr::Lit(syn::ExprLit {
            lit: Lit::Str(text),
            ..
        }) => Some(text.value()),
        _ => None,
    }
}

fn unindent(text: &str) -> String {
    let indent = text
        .lines()
        .filter(|line| !line.trim().is_empty())
        .map(|line| line.len() - line.trim_start_matches(' ').len())
        .min()
        .unwrap_or(0);
    let lines = text
        .lines()
        .map(|line| line.get(indent..).unwrap_or("").trim_end());
    lines.collect::<Vec<_>>().join("\n").trim().to_owned()
}
