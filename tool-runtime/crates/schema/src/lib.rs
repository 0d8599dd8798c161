//! JSON text and JSON Schema for tool-runtime: parsing without losing a digit, generating schemas
//! from Rust types, and holding values to them. Most programs need only the `tool-runtime` crate.

mod check;
mod checker;
#[cfg(feature = "compare")]
pub mod compare;
mod compile;
mod format;
pub mod generate;
mod issue;
pub mod json;
mod merge;
mod pattern;
mod position;
mod reading;
mod rule;
mod secrecy;
mod types;
mod upgrade;
mod walk;
pub mod wording;

pub use checker::Checker;
pub use compile::{SchemaError, is_faultless, local_pointer};
pub use issue::Issue;
pub use merge::{LABELS, distinct, merge};
pub use reading::{CheckLimits, Reading};
pub use secrecy::{Secrecy, marks_secret};
pub use upgrade::upgrade;
pub use walk::{descendants, subschemas, subschemas_mut};
