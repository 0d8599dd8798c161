//! Counting, searching and transforming text in any script. Needs no settings, and runs on
//! WebAssembly.

mod links;
mod numbers;
mod summary;
mod transform;

pub use crate::decimal::{Decimal, DecimalError};
pub use summary::{Analysis, Summary, text_summary};
pub use transform::{Transformation, Transformed, string_transform};
