//! `diff`: whether the tools still keep what a snapshot promised.

use std::path::PathBuf;

use clap::Args;

use super::console::{CommandError, Console, printable};
use crate::{Registry, ToolError, snapshot};

#[derive(Args, Debug)]
#[command(
    after_help = "Exits with 1 if a change may break callers, 2 if the snapshot cannot be read, or else 0."
)]
pub struct Diff {
    /// A file that `list --json` wrote
    snapshot: PathBuf,
    /// Print the changes as a JSON array
    #[arg(long)]
    json: bool,
}

impl Diff {
    pub(super) fn run(self, registry: &Registry, console: &Console) -> Result<(), CommandError> {
        let unreadable = |error: &dyn std::fmt::Display| {
            CommandError::Usage(format!("cannot read {}: {error}", self.snapshot.display()))
        };
        let bytes = std::fs::read(&self.snapshot).map_err(|error| unreadable(&error))?;
        let text = crate::text_file::decode(&bytes).map_err(|error| unreadable(&error))?;
        let changes = snapshot::diff(registry, &text).map_err(|error| unreadable(&error))?;
        if self.json {
            console.json(&changes)?;
        } else if changes.is_empty() {
            console.line("No changes.")?;
        } else {
            (changes.iter()).try_for_each(|change| console.line(printable(&change.to_string())))?;
        }
        match changes.iter().filter(|change| change.breaking).count() {
            0 => Ok(()),
            count => {
                Err(ToolError::failed(format!("changes that may break callers: {count}")).into())
            }
        }
    }
}
