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
#[cfg(all(unix, feature = "sqlite"))]
mod files;
mod locks;
mod memory;
mod nesting;
mod once;
mod policies;
#[cfg(feature = "postgres")]
mod pooler;
#[cfg(all(unix, any(feature = "sqlite", feature = "postgres")))]
mod processes;
mod questions;
mod records;
#[cfg(feature = "postgres")]
mod replicas;
mod state;
