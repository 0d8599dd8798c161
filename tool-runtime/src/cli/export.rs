//! `export` and `check`.

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::console::{CommandError, Console, printable};
use crate::mcp::Declaration;
use crate::providers::Dialect;
use crate::typescript;
use crate::{Registry, ToolError};

#[derive(Args, Debug)]
pub struct Export {
    /// Whom the tools are for
    #[arg(long, short, value_parser = Format::parser())]
    format: Format,
}

#[derive(Args, Debug)]
pub struct Check {
    /// Whom the tools are for
    #[arg(long, short, value_parser = Format::parser())]
    format: Format,

    /// Print the findings as a JSON array
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, Debug)]
enum Format {
    Provider(Dialect),
    Mcp,
    TypeScript,
}

impl Format {
    fn parser() -> impl TypedValueParser<Value = Self> {
        let providers = Dialect::ALL.iter().map(|dialect| dialect.name());
        PossibleValuesParser::new(providers.chain(["mcp", "typescript"])).try_map(|name| {
            match &*name {
                "mcp" => Ok(Self::Mcp),
                "typescript" => Ok(Self::TypeScript),
                provider => provider.parse().map(Self::Provider),
            }
        })
    }
}

impl Export {
    pub(super) fn run(self, registry: &Registry, console: &Console) -> Result<(), CommandError> {
        match self.format {
            Format::Provider(dialect) => {
                console.json(&dialect.declare(registry).map_err(ToolError::from_error)?)
            }
            Format::Mcp => {
                let tools = registry.list();
                console.json(
                    &tools
                        .iter()
                        .map(|tool| Declaration::portable(tool.definition()))
                        .collect::<Vec<_>>(),
                )
            }
            Format::TypeScript => console.line(typescript::module(registry).trim_end()),
        }
    }
}

impl Check {
    pub(super) fn run(self, registry: &Registry, console: &Console) -> Result<(), CommandError> {
        let dialect = match self.format {
            Format::Provider(dialect) => dialect,
            Format::Mcp | Format::TypeScript if self.json => return console.line("[]"),
            Format::Mcp => return console.line("mcp carries input schemas as they are"),
            Format::TypeScript => {
                return console.line(
                    "typescript carries the tools' types, and calls are still checked in full",
                );
            }
        };
        let report = dialect.check(registry);
        match self.json {
            true => console.json(&report.findings())?,
            false => console.line(printable(&report.to_string()))?,
        }
        match report.is_supported() {
            true => Ok(()),
            false => Err(ToolError::failed(format!(
                "these tools cannot be exported for {dialect}"
            ))
            .into()),
        }
    }
}
