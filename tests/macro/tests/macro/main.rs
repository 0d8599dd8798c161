//! `#[tool]` and `discover!`, as a user's crate sees them.

mod definitions;
mod discovery;
mod parameters;
mod registry_checks;
mod results;

use serde_json::Value;
use tool_runtime::{Registry, ToolError};

#[test]
fn mistakes_are_compile_errors() {
    // A passing case would turn this from `cargo check` into `cargo build`, which finds more.
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}

async fn answer(registry: &Registry, name: &str, arguments: &str) -> Value {
    registry
        .call(name, arguments)
        .await
        .unwrap()
        .parse()
        .unwrap()
}

async fn refused_paths(registry: &Registry, name: &str, arguments: &str) -> Vec<String> {
    paths(&registry.call(name, arguments).await.unwrap_err())
}

fn paths(error: &ToolError) -> Vec<String> {
    error
        .issues()
        .iter()
        .map(|issue| issue.path.clone())
        .collect()
}
