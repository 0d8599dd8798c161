//! `list` and `describe`.

use std::collections::BTreeMap;

use clap::Args;

use super::console::{CommandError, Console, note, printable};
use crate::snapshot::Description;
use crate::text::excerpt;
use crate::{Definition, Registry, Tool};

const SUMMARY_CHARS: usize = 100;

#[derive(Args, Debug)]
pub struct List {
    /// Print every tool's definition in full, as a JSON array
    #[arg(long)]
    json: bool,
}

#[derive(Args, Debug)]
pub struct Describe {
    /// A tool, a prompt, or a resource's URI as `list` shows it
    name: String,
}

impl List {
    pub(super) fn run(self, registry: &Registry, console: &Console) -> Result<(), CommandError> {
        print(&registry.list(), self.json, console)?;
        for (heading, entries) in [
            ("Resources", registry.resources()),
            ("Prompts", registry.prompts()),
        ] {
            if !self.json && !entries.is_empty() {
                console.line(format_args!("\n{heading}:"))?;
                print(&entries, false, console)?;
            }
        }
        let mut by_hint = BTreeMap::<_, Vec<_>>::new();
        for (name, hint) in registry.unavailable() {
            by_hint.entry(hint).or_default().push(name);
        }
        for (hint, names) in by_hint {
            note(printable(&format!(
                "\nNot available: {}\n  {hint}",
                names.join(", ")
            )));
        }
        Ok(())
    }
}

impl Describe {
    pub(super) fn run(self, registry: &Registry, console: &Console) -> Result<(), CommandError> {
        let found = registry.get(&self.name).or_else(|no_tool| {
            let mut others = registry.prompts().into_iter().chain(registry.resources());
            (others.find(|other| other.definition().key() == self.name)).ok_or(no_tool)
        })?;
        console.json(&Description::of(found.definition()))
    }
}

/// Prints tools in the order given, as a table or a JSON array.
pub(super) fn print(tools: &[Tool], json: bool, console: &Console) -> Result<(), CommandError> {
    let mut definitions = tools.iter().map(Tool::definition);
    if json {
        return console.json(&definitions.map(Description::of).collect::<Vec<_>>());
    }
    let width = tools
        .iter()
        .map(|tool| tool.definition().key().len())
        .max()
        .unwrap_or_default();
    console.write(|out| {
        definitions.try_for_each(|tool| {
            writeln!(out, "{:width$}  {}", printable(tool.key()), summary(tool))
        })
    })
}

/// The first sentence of the description, on one line.
fn summary(tool: &Definition) -> String {
    let paragraph = tool
        .description
        .trim()
        .split("\n\n")
        .next()
        .unwrap_or_default();
    let line = printable(paragraph)
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    let mut ends = line.match_indices(". ").map(|(at, _)| at + 1);
    let end = ends.find(|&end| line[end + 1..].starts_with(char::is_uppercase));
    excerpt(&line[..end.unwrap_or(line.len())], SUMMARY_CHARS)
}
