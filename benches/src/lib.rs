//! What the benchmarks share: interleaved timing, and the workloads' tools.

pub mod our_tools;
mod table;
mod timing;

pub use table::{heading, row};
pub use timing::{Contender, Goal, duration, race, stay_on_one_core, time};

/// Whether the program's arguments choose this row: there are none, or its name holds one of them.
pub fn is_chosen(row: &str) -> bool {
    let mut filters = std::env::args().skip(1).peekable();
    filters.peek().is_none() || filters.any(|filter| row.contains(&filter))
}
