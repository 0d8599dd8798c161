//! Tests that need more than one crate.

#[cfg(doctest)]
mod docs;
