//! Arguments, schemas, results and the registry, through tools made at run time.

mod decoding;
mod hostile;
mod limits;
mod reading;
mod redaction;
mod registry;
mod results;
mod schemas;

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tool_runtime::{Definition, Registry, RegistryBuilder, Tool, ToolError};

/// A builder whose one tool, `echo`, returns its arguments.
fn echo<T>() -> RegistryBuilder
where
    T: DeserializeOwned + Serialize + JsonSchema + Send + 'static,
{
    let definition = Definition::new("echo", "Returns its arguments.").with_input::<T>();
    let echo = |arguments: T| async { Ok::<_, ToolError>(arguments) };
    Registry::builder().register(Tool::from_fn(definition, echo))
}

fn paths(error: &ToolError) -> Vec<&str> {
    error.issues().iter().map(|issue| &*issue.path).collect()
}
