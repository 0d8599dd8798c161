//! JSON written as Rust tokens: bounds, defaults and examples.

use std::cmp::Ordering;
use std::fmt::{self, Display, Write};

use proc_macro2::Span;
use syn::parse::{Parse, ParseStream};
use syn::{Ident, Lit, LitStr, Token, braced, bracketed, token};

pub struct Json {
    pub kind: JsonKind,
    pub span: Span,
}

pub enum JsonKind {
    Null,
    Bool(bool),
    Number(Number),
    Text(String),
    List(Vec<Json>),
    Object(Vec<(LitStr, Json)>),
}

/// A number that keeps its digits.
#[derive(Clone)]
pub struct Number {
    digits: String,
    pub span: Span,
}

impl Number {
    pub fn count(count: usize, span: Span) -> Self {
        let digits = count.to_string();
        Self { digits, span }
    }

    /// The value, if it was written as an integer. Saturates, as only `u128` reaches further.
    pub fn integer(&self) -> Option<i128> {
        let furthest = if self.digits.starts_with('-') {
            i128::MIN
        } else {
            i128::MAX
        };
        (!self.digits.contains(['.', 'e', 'E'])).then(|| self.digits.parse().unwrap_or(furthest))
    }

    pub fn float(&self) -> f64 {
        self.digits.parse().unwrap_or(f64::NAN)
    }

    pub fn compare(&self, other: &Self) -> Ordering {
        match (self.integer(), other.integer()) {
            (Some(left), Some(right)) => left.cmp(&right),
            _ => self
                .float()
                .partial_cmp(&other.float())
                .unwrap_or(Ordering::Equal),
        }
    }
}

impl Parse for Number {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let literal: Lit = input.parse()?;
        let written = match &literal {
            Lit::Int(number) => number.base10_digits(),
            Lit::Float(number) => number.base10_digits(),
            _ => return Err(syn::Error::new(literal.span(), "expected a number")),
        };
        // Rust allows `01.5` and `1.`, and JSON neither.
        let (sign, size) = written.split_at(usize::from(written.starts_with('-')));
        let size = size.trim_start_matches('0');
        let lead = if size.starts_with(|c: char| c.is_ascii_digit()) {
            ""
        } else {
            "0"
        };
        let tail = if size.ends_with('.') { "0" } else { "" };
        let number = Self {
            digits: format!("{sign}{lead}{size}{tail}"),
            span: literal.span(),
        };
        if !number.float().is_finite() {
            return Err(syn::Error::new(
                number.span,
                "this number is too large for any type",
            ));
        }
        Ok(number)
    }
}

impl Parse for Json {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let span = input.span();
        let content;
        let kind = if input.peek(token::Bracket) {
            bracketed!(content in input);
            JsonKind::List(
                content
                    .parse_terminated(Self::parse, Token![,])?
                    .into_iter()
                    .collect(),
            )
        } else if input.peek(token::Brace) {
            braced!(content in input);
            JsonKind::Object(members(&content)?)
        } else if input.peek(LitStr) {
            JsonKind::Text(input.parse::<LitStr>()?.value())
        } else if input.peek(syn::LitBool) {
            JsonKind::Bool(input.parse::<syn::LitBool>()?.value)
        } else if input.peek(syn::LitInt) || input.peek(syn::LitFloat) {
            JsonKind::Number(input.parse()?)
        } else if input.parse::<Ident>().is_ok_and(|word| word == "null") {
            JsonKind::Null
        } else {
            let message = r#"write this value as JSON, the way a model would send it: `5`, `"text"`, `true`, `null`, `[1, 2]` or `{"key": 1}`"#;
            return Err(syn::Error::new(span, message));
        };
        Ok(Self { kind, span })
    }
}

fn members(input: ParseStream) -> syn::Result<Vec<(LitStr, Json)>> {
    let member = |input: ParseStream| {
        if !input.peek(LitStr) {
            return Err(input.error(r#"a JSON key goes in quotes: `{"key": 1}`"#));
        }
        let key: LitStr = input.parse()?;
        input.parse::<Token![:]>()?;
        Ok((key, input.parse()?))
    };
    let mut members = Vec::<(LitStr, Json)>::new();
    for (key, value) in input.parse_terminated(member, Token![,])? {
        if members
            .iter()
            .any(|(earlier, _)| earlier.value() == key.value())
        {
            return Err(syn::Error::new(
                key.span(),
                "this key is given twice; keep one",
            ));
        }
        members.push((key, value));
    }
    Ok(members)
}

impl Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.digits)
    }
}

/// Compact JSON text.
impl Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            JsonKind::Null => f.write_str("null"),
            JsonKind::Bool(value) => value.fmt(f),
            JsonKind::Number(number) => number.fmt(f),
            JsonKind::Text(text) => Quoted(text).fmt(f),
            JsonKind::List(items) => {
                let items: Vec<_> = items.iter().map(Self::to_string).collect();
                write!(f, "[{}]", items.join(","))
            }
            JsonKind::Object(members) => {
                let member =
                    |(key, value): &(LitStr, Self)| format!("{}:{value}", Quoted(&key.value()));
                write!(
                    f,
                    "{{{}}}",
                    members.iter().map(member).collect::<Vec<_>>().join(",")
                )
            }
        }
    }
}

struct Quoted<'a>(&'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for character in self.0.chars() {
            match character {
                '"' | '\\' => write!(f, "\\{character}")?,
                ..' ' => write!(f, "\\u{:04x}", u32::from(character))?,
                _ => f.write_char(character)?,
            }
        }
        f.write_char('"')
    }
}
