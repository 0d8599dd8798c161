//! A tool as `tools/list` shows it.

use serde::Serialize;
use serde_json::{Map, Value};
use tool_runtime_core::{Definition, Hints};

/// Serialises as MCP's `Tool`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Declaration<'a> {
    name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    title: Option<&'a str>,
    description: String,
    input_schema: &'a Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    output_schema: Option<&'a Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    annotations: Option<Annotations>,
    #[serde(skip_serializing_if = "Option::is_none")]
    icons: Option<[Icon<'a>; 1]>,
    #[serde(rename = "_meta", skip_serializing_if = "Map::is_empty")]
    meta: &'a Map<String, Value>,
}

#[derive(Serialize)]
struct Icon<'a> {
    src: &'a str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Annotations {
    read_only_hint: bool,
    idempotent_hint: bool,
    /// Absent means "may be destructive", which is all we know of a tool that does not say.
    #[serde(skip_serializing_if = "Option::is_none")]
    destructive_hint: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    open_world_hint: Option<bool>,
}

impl<'a> Declaration<'a> {
    /// The form of revision 2026-07-28, in which a result may be any JSON.
    pub fn new(tool: &'a Definition) -> Self {
        let hints = tool.hints();
        Self {
            name: &tool.name,
            title: tool.title.as_deref(),
            description: tool.model_description(),
            input_schema: &tool.input_schema,
            output_schema: tool.output_schema.as_ref(),
            annotations: (hints != Hints::NONE).then_some(Annotations {
                read_only_hint: tool.read_only,
                idempotent_hint: hints.idempotent.unwrap_or(tool.read_only),
                destructive_hint: hints.destructive.or(tool.read_only.then_some(false)),
                open_world_hint: hints.open_world,
            }),
            icons: tool.icon.as_deref().map(|src| [Icon { src }]),
            meta: &tool.meta,
        }
    }

    /// The form that every revision takes: earlier ones allow an output schema for objects only.
    pub fn portable(tool: &'a Definition) -> Self {
        let mut declaration = Self::new(tool);
        declaration
            .output_schema
            .take_if(|schema| schema["type"] != "object");
        declaration
    }
}
