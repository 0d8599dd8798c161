//! One borrowed parse of JSON text, which is checked and then deserialised.
//!
//! `serde_json::Value` will not do for arguments: it rounds long numbers, drops repeated keys and
//! allocates for every string.

mod decimal;
mod decode;
mod document;
mod exact;
mod node;
mod parse;
mod syntax_error;
mod view;

pub(crate) use decimal::Decimal;
pub(crate) use document::Document;
pub(crate) use node::{Node, Span};
pub(crate) use parse::MAX_NESTING;
pub(crate) use syntax_error::SyntaxError;
pub(crate) use view::Json;
