//! Keeping secrets from a model: in the files that hold them, and in text that repeats them.
//!
//! Read every file of keys or settings with [`read_file`]. Tools that reach the disk then refuse it,
//! because they consult [`PrivateFiles::of_process`] on each call. Pass what another system wrote
//! through a [`Redactor`] before it goes into a result or an error.

mod arguments;
mod assignments;
mod files;
mod json;
mod panics;
mod redactor;
mod sensitivity;
mod text;

pub(crate) use arguments::SecretArguments;
pub use files::{PrivateFiles, hide_file, read_file};
pub use panics::hide_in_panics;
pub(crate) use panics::watched;
pub use redactor::Redactor;
pub(crate) use sensitivity::snake_case;

/// What stands in a secret's place.
const REDACTED: &str = "[redacted]";
