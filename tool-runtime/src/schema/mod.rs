//! JSON Schema: generating it from Rust types, and holding values to it.

mod check;
mod checker;
mod compile;
mod format;
pub(crate) mod generate;
mod merge;
mod pattern;
mod reading;
mod rule;
mod types;
mod walk;

pub(crate) use checker::Checker;
pub(crate) use compile::local_pointer;
pub use merge::{LABELS, distinct, merge};
pub use reading::Reading;
pub use walk::{descendants, subschemas, subschemas_mut};
