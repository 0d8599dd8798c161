//! What the tests share, and the snippets of the manual.

#[cfg(doctest)]
mod docs;
mod echo;
pub mod library;
mod simple_backend;

pub use echo::{echo, echo_tool, names, paths, registry_of};
pub use simple_backend::SimpleBackend;
