//! A function whose body is left as tokens: cheap to expand, and a half-typed body survives.

use proc_macro2::{Group, TokenStream};
use quote::{ToTokens, TokenStreamExt};
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Signature, Token, Visibility};

pub struct Function {
    pub attributes: Vec<Attribute>,
    pub visibility: Visibility,
    pub signature: Signature,
    /// `None` for a signature that ends in `;`.
    pub body: Option<Group>,
}

impl Function {
    /// Whether the next item is a function.
    pub fn is_next(input: ParseStream) -> bool {
        let ahead = input.fork();
        ahead.call(Attribute::parse_outer).is_ok()
            && ahead.parse::<Visibility>().is_ok()
            && starts_signature(&ahead)
    }

    /// Whether it says `Self` outside its body.
    pub fn names_self(&self) -> bool {
        let signature = self.signature.to_token_stream().to_string();
        let mut words = signature.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '"');
        words.any(|word| word == "Self")
    }
}

fn starts_signature(input: ParseStream) -> bool {
    input.peek(Token![async])
        || input.peek(Token![fn])
        || input.peek2(Token![fn])
        || input.peek3(Token![fn])
}

impl Parse for Function {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let attributes = input.call(Attribute::parse_outer)?;
        let visibility = input.parse()?;
        if !starts_signature(input) {
            return Err(input.error("this attribute goes on an `async fn`"));
        }
        let signature = input.parse()?;
        let body = match input.parse::<Option<Token![;]>>()? {
            Some(_) => None,
            None => Some(input.parse()?),
        };
        Ok(Self {
            attributes,
            visibility,
            signature,
            body,
        })
    }
}

impl ToTokens for Function {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.append_all(&self.attributes);
        self.visibility.to_tokens(tokens);
        self.signature.to_tokens(tokens);
        match &self.body {
            Some(body) => body.to_tokens(tokens),
            None => <Token![;]>::default().to_tokens(tokens),
        }
    }
}
