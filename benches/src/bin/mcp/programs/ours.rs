//! `cli::main` with its defaults.

#[path = "../../../our_tools.rs"]
mod our_tools;

use serde_json::Value;
use tool_runtime::{CallInfo, Definition, ErrorKind, Hook, Registry, Tool, ToolError};
use workloads::listed;

struct NoAdministration;

impl Hook for NoAdministration {
    async fn before(&self, call: CallInfo<'_>) -> Result<(), ToolError> {
        if call.tool.name.starts_with("admin_") {
            return Err(ToolError::new(ErrorKind::Denied, "not allowed"));
        }
        Ok(())
    }
}

fn main() -> std::process::ExitCode {
    let tool = |(name, schema)| {
        let definition = Definition::new(name, listed::DESCRIPTION).with_input_schema(schema);
        Tool::from_fn(definition, async |_: Value| Ok::<_, ToolError>(0))
    };
    let mut tools = match listed::tools() {
        Some(tools) => Registry::builder().register_many(tools.map(tool)),
        None => our_tools::builder(),
    };
    if std::env::var_os("BENCH_HOOK").is_some() {
        tools = tools.hook(NoAdministration);
    }
    tool_runtime::cli::main(tools)
}
