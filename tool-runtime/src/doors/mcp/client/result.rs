//! Turns a server's result into ours.

use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::{Value, json};

use super::Server;
use crate::json::{Document, MAX_NESTING};
use crate::{Content, Output, ToolError};

pub(super) fn convert(result: CallToolResult, server: &Server) -> Result<Output, ToolError> {
    let blocks = result.content.iter().map(block).collect();
    let output = output(result.structured_content, blocks);
    if result.is_error != Some(true) {
        return Ok(output);
    }
    Err(ToolError::failed(match output.to_text().trim() {
        "" => "the tool failed without saying why".to_owned(),
        text => server.redact(text),
    }))
}

/// Both sides spell blocks as MCP does. One that we have no type for, such as a link, stays JSON.
fn block(block: &ContentBlock) -> Content {
    let json = json!(block);
    serde::Deserialize::deserialize(&json).unwrap_or_else(|_| Content::text(json.to_string()))
}

/// Servers repeat structured content as text. The model should read it once.
fn output(structured: Option<Value>, mut blocks: Vec<Content>) -> Output {
    let Some(structured) = structured else {
        return match &blocks[..] {
            [Content::Text { text }] => Output::text(text),
            _ => Output::content(blocks),
        };
    };
    let mut json = structured.to_string();
    blocks.retain(|block| {
        let Content::Text { text } = block else {
            return true;
        };
        // The text still has the digits that parsing the structured copy rounded.
        if serde_json::from_str::<Value>(text).is_ok_and(|value| value == structured)
            && let Ok(document) = Document::parse(text, MAX_NESTING)
        {
            json = document.root().to_string();
            return false;
        }
        let mut members = structured
            .as_object()
            .into_iter()
            .flat_map(|object| object.values());
        structured != *text && !members.any(|member| member == text)
    });
    match blocks.is_empty() {
        true => Output::from_json(json),
        false => Output::from_json(json).with_blocks(blocks),
    }
}
