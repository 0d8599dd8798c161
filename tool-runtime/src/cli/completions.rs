//! `completions`.

use clap::Args;
use clap::builder::PossibleValuesParser;
use clap_complete::Shell;

use super::console::{CommandError, Console};
use super::program_name;
use crate::Registry;

#[derive(Args, Debug)]
pub struct Completions {
    /// The shell
    shell: Shell,
}

impl Completions {
    pub(super) fn run(
        self,
        registry: &Registry,
        parser: clap::Command,
        console: &Console,
    ) -> Result<(), CommandError> {
        let names =
            PossibleValuesParser::new(registry.list().iter().map(|tool| tool.name().to_owned()));
        let mut parser = with_tool_names(parser, &names);
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut parser, program_name(), &mut script);
        console.write(|out| out.write_all(&script))
    }
}

/// Works at any depth, since a program may have put our commands under one of its own.
fn with_tool_names(command: clap::Command, names: &PossibleValuesParser) -> clap::Command {
    let is_about_a_tool = matches!(command.get_name(), "call" | "describe");
    command
        .mut_args(|argument| match argument.get_id().as_str() {
            "only" | "approve" => argument.value_parser(names.clone()),
            "name" if is_about_a_tool => argument.value_parser(names.clone()),
            _ => argument,
        })
        .mut_subcommands(|subcommand| with_tool_names(subcommand, names))
}
