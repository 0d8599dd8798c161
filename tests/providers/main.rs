//! Provider dialects, tool search and rig.

mod hostile;
mod order;
#[cfg(feature = "rig")]
mod rig;
mod schemas;
mod search;
mod turns;
