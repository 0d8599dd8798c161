//! `cli::main` with its defaults.

mod listed;
#[path = "../../../our_tools.rs"]
mod our_tools;

use serde_json::Value;
use tool_runtime::{Definition, Registry, Tool, ToolError};

fn main() -> std::process::ExitCode {
    let tool = |(name, schema)| {
        let definition = Definition::new(name, listed::DESCRIPTION).with_input_schema(schema);
        Tool::from_fn(definition, async |_: Value| Ok::<_, ToolError>(0))
    };
    tool_runtime::cli::main(match listed::tools() {
        Some(tools) => Registry::builder().register_many(tools.map(tool)),
        None => our_tools::builder(),
    })
}
