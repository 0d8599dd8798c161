//! Tokens in, plain structures out. Nothing here knows what a tool is.

mod block;
mod docs;
mod function;
mod json;
mod options;
pub mod types;

pub use block::{Block, Item, without_self};
pub use docs::doc_text;
pub use function::Function;
pub use json::{Json, JsonKind, Number};
pub(crate) use options::options;
pub use options::{Keyed, List, OptionList, Text, Tokens, TokensOrWord, Written};
