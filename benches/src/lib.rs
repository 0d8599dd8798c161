//! What the benchmarks share: interleaved timing, and the workloads' tools for us and for rmcp.

pub mod our_tools;
pub mod rmcp_tools;
mod timing;

pub use timing::{Contender, Goal, duration, race, time};
