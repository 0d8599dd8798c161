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
mod string;
mod syntax_error;
mod view;

pub use decimal::Decimal;
pub use document::Document;
pub use node::{Node, Span};
pub use parse::MAX_NESTING;
pub use string::{quoted, write_string};
pub use syntax_error::SyntaxError;
pub use view::Json;
