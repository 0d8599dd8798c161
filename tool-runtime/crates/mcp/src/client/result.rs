//! Turns a server's result into ours.

use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tool_runtime_core::json::{Document, MAX_NESTING};
use tool_runtime_core::{Content, ErrorKind, Issue, Output, ToolError};

use super::Server;

pub(super) fn convert(result: CallToolResult, server: &Server) -> Result<Output, ToolError> {
    let blocks = result.content.iter().map(block).collect();
    let (output, lost) = output(result.structured_content, blocks);
    if result.is_error != Some(true) {
        let Some(issue) = lost else { return Ok(output) };
        let message = "the tool ran, but a number in its result would be rounded";
        return Err(ToolError::new(ErrorKind::InvalidResult, message).with_issues(vec![issue]));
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
///
/// The issue, if any, is a number whose last digits were lost and are not in the text either.
fn output(structured: Option<Value>, mut blocks: Vec<Content>) -> (Output, Option<Issue>) {
    let Some(structured) = structured else {
        return match &blocks[..] {
            [Content::Text { text }] => (Output::text(text), None),
            _ => (Output::content(blocks), None),
        };
    };
    let mut exact = None;
    blocks.retain(|block| {
        let Content::Text { text } = block else {
            return true;
        };
        if let Some(json) = exact_copy(&structured, text) {
            exact = Some(json);
            return false;
        }
        let mut members = structured
            .as_object()
            .into_iter()
            .flat_map(|object| object.values());
        structured != *text && !members.any(|member| member == text)
    });
    let (json, lost) = match exact {
        Some(json) => (json, None),
        None => (structured.to_string(), rounded_integer(&structured)),
    };
    let output = Output::from(&*RawValue::from_string(json).expect("written from parsed JSON"));
    match blocks.is_empty() {
        true => (output, lost),
        false => (output.with_blocks(blocks), lost),
    }
}

/// `structured` with the digits that parsing it rounded, if `text` repeats it or its only member.
/// Python's SDK wraps a bare value as `{"result": ..}`, and leaves it bare in the text.
fn exact_copy(structured: &Value, text: &str) -> Option<String> {
    let repeated: Value = serde_json::from_str(text).ok()?;
    let exact = || Some(Document::parse(text, MAX_NESTING).ok()?.root().to_string());
    if repeated == *structured {
        return exact();
    }
    let wrapper = structured.as_object().filter(|object| object.len() == 1)?;
    let (key, _) = wrapper.iter().find(|(_, only)| **only == repeated)?;
    Some(format!("{{{}:{}}}", json!(key), exact()?))
}

/// The first number that is too large for a 64-bit integer and has more digits than a float keeps.
fn rounded_integer(value: &Value) -> Option<Issue> {
    let inside = |segment: &dyn ToString, child| {
        let mut issue = rounded_integer(child)?;
        issue.nest_under(&segment.to_string());
        Some(issue)
    };
    match value {
        Value::Number(number) if number.is_f64() => {
            let float = number.as_f64()?;
            let is_rounded =
                float.abs() >= 2f64.powi(63) && format!("{float:.14e}").parse() != Ok(float);
            let message = "too long to be read exactly; the server must send it in quotes, or repeat its result as text";
            is_rounded.then(|| Issue::new("", message))
        }
        Value::Array(items) => items
            .iter()
            .enumerate()
            .find_map(|(index, item)| inside(&index, item)),
        Value::Object(members) => members.iter().find_map(|(key, member)| inside(key, member)),
        _ => None,
    }
}
