//! Provider dialects, search, imported tools and rig.

#[cfg(feature = "mcp-client")]
mod config;
mod hostile;
#[cfg(feature = "mcp-client")]
mod import;
#[cfg(feature = "rig")]
mod rig;
mod schemas;
mod search;
mod turns;

use serde_json::Value;
use tool_runtime::{Definition, Registry, Tool, ToolError};

/// A tool that returns its arguments.
fn echo(definition: Definition) -> Tool {
    Tool::from_fn(definition, |arguments: Value| async {
        Ok::<_, ToolError>(arguments)
    })
    .unwrap()
}

fn registry_of(definitions: impl IntoIterator<Item = Definition>) -> Registry {
    Registry::builder()
        .register_many(definitions.into_iter().map(echo))
        .build()
        .unwrap()
}

fn names(tools: &[Tool]) -> Vec<&str> {
    tools.iter().map(Tool::name).collect()
}
