//! JSON Schema: generating it from Rust types, and holding values to it.

mod check;
mod checker;
mod compile;
mod format;
pub(crate) mod generate;
mod pattern;
mod rule;
mod types;

pub(crate) use checker::Checker;
pub use checker::Reading;
pub(crate) use compile::local_pointer;
