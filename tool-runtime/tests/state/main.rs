//! The context, the stores and the policies, through the public API.

#[macro_use]
mod support;

mod artifacts;
#[cfg(any(feature = "sqlite", feature = "postgres"))]
mod breakage;
mod calls;
mod consent;
mod effects;
mod fairness;
mod memory;
mod nesting;
mod once;
mod policies;
#[cfg(all(unix, any(feature = "sqlite", feature = "postgres")))]
mod processes;
mod questions;
mod records;
mod state;
