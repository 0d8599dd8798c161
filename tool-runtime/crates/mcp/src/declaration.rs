//! A tool as `tools/list` shows it.

use serde::Serialize;
use serde_json::Value;
use tool_runtime_core::Definition;

/// Serialises as MCP's `Tool`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Declaration<'a> {
    name: &'a str,
    description: String,
    input_schema: &'a Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    output_schema: Option<&'a Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    annotations: Option<Annotations>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Annotations {
    read_only_hint: bool,
    idempotent_hint: bool,
    /// Absent means "may be destructive", which is all we know of a tool that does not say.
    #[serde(skip_serializing_if = "Option::is_none")]
    destructive_hint: Option<bool>,
}

impl<'a> Declaration<'a> {
    /// The form of revision 2026-07-28, in which a result may be any JSON.
    pub fn new(tool: &'a Definition) -> Self {
        let annotated = tool.read_only || tool.idempotent || tool.destructive;
        Self {
            name: &tool.name,
            description: tool.model_description(),
            input_schema: &tool.input_schema,
            output_schema: tool.output_schema.as_ref(),
            annotations: annotated.then_some(Annotations {
                read_only_hint: tool.read_only,
                idempotent_hint: tool.idempotent || tool.read_only,
                destructive_hint: (tool.destructive || tool.read_only).then_some(tool.destructive),
            }),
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
