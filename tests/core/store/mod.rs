//! The stores, healthy and not.

mod breakage;
#[cfg(unix)]
mod files;
mod formats;
mod groups;
mod kit;
mod pooler;
#[cfg(unix)]
mod processes;
mod records;
mod replicas;
