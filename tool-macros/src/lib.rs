//! The `#[tool]` attribute. Use it through the `tool-runtime` crate.
