//! `#[tool]` and `discover!`, as a user's crate sees them.

mod definitions;
mod discovery;
mod everyday;
mod parameters;
mod registry_checks;
mod resources;
mod results;
mod toolsets;

use serde_json::Value;
use tool_runtime::{Registry, ToolError};

#[test]
fn mistakes_are_compile_errors() {
    // A passing case would turn this from `cargo check` into `cargo build`, which finds more.
    trybuild::TestCases::new().compile_fail("ui/*.rs");
}

#[test]
fn one_mistake_is_one_error() {
    let several = [
        "several_mistakes",
        "option_malformed",
        "implementation_changes_policy",
    ];
    let mut single = 0;
    for entry in std::fs::read_dir("ui").unwrap() {
        let path = entry.unwrap().path();
        if path.extension().unwrap() == "stderr"
            && !several
                .iter()
                .any(|name| path.file_stem().unwrap() == *name)
        {
            let snapshot = std::fs::read_to_string(&path).unwrap();
            let is_diagnostic =
                |line: &&str| line.starts_with("error") || line.starts_with("warning");
            assert_eq!(
                snapshot.lines().filter(is_diagnostic).count(),
                1,
                "{}",
                path.display()
            );
            single += 1;
        }
    }
    assert!(single >= 30);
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
