//! An `impl` block whose functions' bodies are left as tokens.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, ImplItem, ItemImpl};

use super::Function;

pub struct Block {
    /// The block without its items.
    pub header: ItemImpl,
    pub items: Vec<Item>,
}

pub enum Item {
    Function(Box<Function>),
    Other(TokenStream),
}

impl Block {
    pub fn parse(tokens: TokenStream) -> syn::Result<Self> {
        let mut tokens: Vec<_> = tokens.into_iter().collect();
        let misplaced = |_| {
            let message = "`#[toolset]` goes on an `impl` block, around its `#[tool]` methods";
            syn::Error::new(proc_macro2::Span::call_site(), message)
        };
        let mut body = TokenStream::new();
        if let Some(TokenTree::Group(group)) = tokens.last_mut()
            && group.delimiter() == Delimiter::Brace
        {
            let mut empty = Group::new(Delimiter::Brace, TokenStream::new());
            empty.set_span(group.span());
            body = std::mem::replace(group, empty).stream();
        }
        let mut header: ItemImpl = syn::parse2(quote!(#(#tokens)*)).map_err(misplaced)?;
        let items = |input: ParseStream| {
            header.attrs.extend(input.call(Attribute::parse_inner)?);
            let mut items = Vec::new();
            while !input.is_empty() {
                items.push(match Function::is_next(input) {
                    true => Item::Function(input.parse()?),
                    false => Item::Other(input.parse::<ImplItem>()?.into_token_stream()),
                });
            }
            Ok(items)
        };
        let items = items.parse2(body)?;
        Ok(Self { header, items })
    }
}

/// The tokens with `owner` for each `Self`, so that they mean the same outside its `impl` block.
pub fn without_self(tokens: TokenStream, owner: &syn::Type) -> TokenStream {
    let mut replaced = TokenStream::new();
    let mut tokens = tokens.into_iter().peekable();
    while let Some(token) = tokens.next() {
        match token {
            TokenTree::Ident(word) if word == "Self" => replaced.extend(match tokens.peek() {
                Some(TokenTree::Punct(next)) if next.as_char() == ':' => quote!(<#owner>),
                _ => quote!(#owner),
            }),
            TokenTree::Group(group) => {
                let mut inner = Group::new(group.delimiter(), without_self(group.stream(), owner));
                inner.set_span(group.span());
                replaced.extend([TokenTree::Group(inner)]);
            }
            other => replaced.extend([other]),
        }
    }
    replaced
}
