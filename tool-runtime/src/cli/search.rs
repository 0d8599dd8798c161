//! `search`.

use std::num::NonZero;

use clap::Args;

use super::console::{CommandError, Console, note};
use super::list;
use crate::Registry;

#[derive(Args, Debug)]
pub struct Search {
    /// What the tool should do, in plain words
    #[arg(required = true)]
    query: Vec<String>,

    /// The most tools to print
    #[arg(long, short = 'n', value_name = "N", default_value = "5")]
    limit: NonZero<usize>,

    /// Print the definitions in full, as a JSON array
    #[arg(long)]
    json: bool,
}

impl Search {
    pub(super) fn run(self, registry: &Registry, console: &Console) -> Result<(), CommandError> {
        let found = registry.search(&self.query.join(" "), self.limit.get());
        if found.is_empty() {
            note("No tool matches.");
        }
        list::print(&found, self.json, console)
    }
}
