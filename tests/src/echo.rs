//! Tools that return their arguments, for the tests of several crates.

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tool_runtime::{Definition, Registry, RegistryBuilder, Tool, ToolError};

/// A builder whose one tool, `echo`, returns its arguments.
pub fn echo<T>() -> RegistryBuilder
where
    T: DeserializeOwned + Serialize + JsonSchema + Send + 'static,
{
    let definition = Definition::new("echo", "Returns its arguments.").with_input::<T>();
    let echo = |arguments: T| async { Ok::<_, ToolError>(arguments) };
    Registry::builder().register(Tool::from_fn(definition, echo))
}

/// Where each issue is.
pub fn paths(error: &ToolError) -> Vec<&str> {
    error.issues().iter().map(|issue| &*issue.path).collect()
}

/// A tool that returns its arguments.
pub fn echo_tool(definition: Definition) -> Tool {
    Tool::from_fn(definition, |arguments: Value| async {
        Ok::<_, ToolError>(arguments)
    })
    .unwrap()
}

/// A registry of such tools.
pub fn registry_of(definitions: impl IntoIterator<Item = Definition>) -> Registry {
    Registry::builder()
        .register_many(definitions.into_iter().map(echo_tool))
        .build()
        .unwrap()
}

/// The tools' names.
pub fn names(tools: &[Tool]) -> Vec<&str> {
    tools.iter().map(Tool::name).collect()
}
