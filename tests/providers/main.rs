//! Provider dialects, tool search and rig.

mod history;
mod hostile;
mod order;
mod recordings;
#[cfg(feature = "rig")]
mod rig;
mod schemas;
mod search;
mod streams;
mod turns;
