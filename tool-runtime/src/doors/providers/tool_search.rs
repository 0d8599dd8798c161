//! Two small tools that stand in for a whole registry: one finds tools, the other calls them.
//!
//! The declarations never change, so a provider's prompt cache keeps working, and nothing has to be
//! remembered between turns.

use std::sync::LazyLock;

use serde_json::{Value, json};

use super::Dialect;
use crate::json::{Document, Node, Span};
use crate::schema::{Checker, Reading};
use crate::{Arguments, Definition, Input, Output, Registry, ToolError};

pub(super) const SEARCH: &str = "search_tools";
pub(super) const CALL: &str = "call_tool";

const USUAL_RESULTS: usize = 5;

pub(super) fn definitions(dialect: Dialect) -> [Definition; 2] {
    let search = "Finds tools for a task. Many more tools exist than are listed here, so search before \
                  saying that something cannot be done. Returns each tool's name, description and \
                  input schema, best first; run one with call_tool.";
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
        Definition::new(SEARCH, search).with_input_schema(search_schema()),
        Definition::new(CALL, "Runs a tool that search_tools found.")
            .with_input_schema(call_schema(arguments, &["name", "arguments"])),
    ]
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

/// These arguments are ours and not a tool's, so they are read tolerantly in any registry.
fn read<'a>(
    checker: &Checker,
    input: Input<'a>,
    registry: &Registry,
) -> Result<Document<'a>, ToolError> {
    let mut document = input.open(Reading::Tolerant, registry.limits())?;
    let checked = checker.check(&mut document, Reading::Tolerant, registry.limits());
    checked
        .map(|()| document)
        .map_err(ToolError::invalid_arguments)
}

pub(super) fn search(registry: &Registry, input: Input<'_>) -> Result<Output, ToolError> {
    static CHECKER: LazyLock<Checker> = LazyLock::new(|| Checker::compile(&search_schema()).0);
    let document = read(&CHECKER, input, registry)?;
    let arguments = Arguments::new(&document);
    let limit = arguments
        .field::<Option<usize>>("limit")?
        .unwrap_or(USUAL_RESULTS);
    let found = registry.search(arguments.field("query")?, limit);
    if found.is_empty() {
        return Ok(Output::text(
            "No tool matches. Try other words for the task.",
        ));
    }
    let describe = |tool: &Definition| json!({ "name": tool.name, "description": tool.model_description(), "inputSchema": tool.input_schema });
    Output::serialize(
        &found
            .iter()
            .map(|tool| describe(tool.definition()))
            .collect::<Vec<_>>(),
    )
}

/// The tool that a `call_tool` names, and the arguments for it.
pub(super) fn unwrap_call<'a>(
    registry: &Registry,
    input: Input<'a>,
) -> Result<(String, Input<'a>), ToolError> {
    static CHECKER: LazyLock<Checker> =
        LazyLock::new(|| Checker::compile(&call_schema(json!({}), &["name"])).0);
    let mut document = read(&CHECKER, input, registry)?;
    let name = Arguments::new(&document).field("name")?;
    let arguments = document.root().get("arguments");
    if let Some(text) = arguments.and_then(|arguments| arguments.as_str()) {
        return Ok((name, text.to_owned().into()));
    }
    document.set_root(arguments.map_or(Node::Object(Span::EMPTY), |arguments| arguments.node()));
    Ok((name, Input::parsed(document)))
}
