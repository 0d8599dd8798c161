//! Provider dialects, tool search and rig.

mod hostile;
#[cfg(feature = "rig")]
mod rig;
mod schemas;
mod search;
mod turns;
