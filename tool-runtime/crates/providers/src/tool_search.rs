//! Two small tools that stand in for a whole registry: one finds tools, the other calls them.
//!
//! The declarations never change, so a provider's prompt cache keeps working, and nothing has to be
//! remembered between turns.

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::{Value, json};
use tool_runtime_core::json::{Node, Span};
use tool_runtime_core::{Definition, Input, Reading, Registry, Schema, Tool, ToolError};

use super::Dialect;

pub(super) const SEARCH: &str = "search_tools";
pub(super) const CALL: &str = "call_tool";

const USUAL_RESULTS: usize = 5;

pub(super) fn definitions(dialect: Dialect) -> [Definition; 2] {
    let arguments = match dialect.is_strict() {
        // Strict mode has no way to say "any object".
        true => {
            json!({ "type": "string", "description": "A JSON object that fits the tool's input schema, as text." })
        }
        false => {
            json!({ "type": "object", "additionalProperties": true, "description": "Arguments that fit the tool's input schema." })
        }
    };
    [
        search_definition(),
        Definition::new(CALL, "Runs a tool that search_tools found.")
            .with_input_schema(call_schema(arguments, &["name", "arguments"])),
    ]
}

fn search_definition() -> Definition {
    let description = "Finds tools for a task. Many more tools exist than are listed here, so search before \
                       saying that something cannot be done. Returns each tool's name, description and \
                       input schema, best first; run one with call_tool.";
    let definition = Definition::new(SEARCH, description).read_only();
    definition.with_input_schema(search_schema())
}

fn search_schema() -> Value {
    json!({
        "type": "object",
        "properties": {
            "query": { "type": "string", "description": "What the tool should do, in a few English words." },
            "limit": { "type": "integer", "minimum": 1, "maximum": 20, "default": USUAL_RESULTS },
        },
        "required": ["query"],
        "additionalProperties": false,
    })
}

fn call_schema(arguments: Value, required: &[&str]) -> Value {
    json!({
        "type": "object",
        "properties": { "name": { "type": "string" }, "arguments": arguments },
        "required": required,
        "additionalProperties": false,
    })
}

#[derive(Deserialize)]
struct Query {
    query: String,
    limit: Option<usize>,
}

/// A registry of `search_tools` alone. It shares the hooks, limits and tracing of the one searched.
pub(super) fn searcher(registry: &Registry) -> Registry {
    let searched = registry.clone();
    let search = Tool::from_fn(search_definition(), move |Query { query, limit }| {
        let found = searched.search(&query, limit.unwrap_or(USUAL_RESULTS));
        let describe = |tool: &Tool| {
            let tool = tool.definition();
            json!({ "name": tool.name, "description": tool.model_description(), "inputSchema": tool.input_schema })
        };
        std::future::ready(Ok::<_, ToolError>(match found.is_empty() {
            true => json!("No tool matches. Try other words for the task."),
            false => found.iter().map(describe).collect(),
        }))
    });
    let searcher = registry.companion();
    searcher.register(search).expect("the tool is sound");
    searcher
}

/// These arguments are ours and not a tool's, so they are read tolerantly in any registry.
pub(super) fn read_search<'a>(
    registry: &Registry,
    input: Input<'a>,
) -> Result<Input<'a>, ToolError> {
    static SCHEMA: LazyLock<Schema> = LazyLock::new(|| compile(&search_schema()));
    let document = SCHEMA.read(input, Reading::Tolerant, registry.limits())?;
    Ok(document.into())
}

/// The tool that a `call_tool` names, and the arguments for it.
pub(super) fn unwrap_call<'a>(
    registry: &Registry,
    input: Input<'a>,
) -> Result<(String, Input<'a>), ToolError> {
    static SCHEMA: LazyLock<Schema> = LazyLock::new(|| compile(&call_schema(json!({}), &["name"])));
    let mut document = SCHEMA.read(input, Reading::Tolerant, registry.limits())?;
    let root = document.root();
    let name = root.get("name").and_then(|name| name.as_str());
    let (name, arguments) = (name.unwrap_or_default().to_owned(), root.get("arguments"));
    if let Some(text) = arguments.and_then(|arguments| arguments.as_str()) {
        return Ok((name, text.to_owned().into()));
    }
    document.set_root(arguments.map_or(Node::Object(Span::EMPTY), |arguments| arguments.node()));
    Ok((name, document.into()))
}

fn compile(schema: &Value) -> Schema {
    Schema::new(schema).expect("every keyword is enforced")
}
