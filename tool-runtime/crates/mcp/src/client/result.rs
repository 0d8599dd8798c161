//! Turns a server's result into ours.

use serde_json::value::RawValue;
use serde_json::{Value, json};
use tool_runtime_core::json::{Document, Json, MAX_NESTING, Node};
use tool_runtime_core::{Content, Output, ToolError};

use super::Server;
use super::message::member;

/// What a tool's output schema says that its result is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Promise {
    Nothing,
    Json,
    /// Python's SDK wraps a bare value as `{"result": ..}`, and leaves it bare in the text.
    Wrapped {
        is_text: bool,
    },
}

impl Promise {
    pub(super) fn of(schema: Option<&Value>) -> Self {
        let Some(schema) = schema else {
            return Self::Nothing;
        };
        let only = schema["properties"]
            .as_object()
            .filter(|all| all.len() == 1);
        let wrapped = only.and_then(|only| only.get("result"));
        wrapped.map_or(Self::Json, |inner| Self::Wrapped {
            is_text: inner["type"] == "string",
        })
    }

    /// The promised JSON, from a server that sent it only as text.
    fn find_in(self, text: &str) -> Option<String> {
        let document = Document::parse(text, MAX_NESTING).ok();
        let json = document.as_ref().map(Document::root);
        match self {
            Self::Nothing => None,
            Self::Wrapped { is_text } if json.and_then(|json| json.get("result")).is_none() => {
                match json.filter(|_| !is_text) {
                    Some(json) => Some(format!(r#"{{"result":{json}}}"#)),
                    None => Some(json!({ "result": text }).to_string()),
                }
            }
            _ => json.map(|json| json.to_string()),
        }
    }
}

pub(super) fn convert(
    result: Json<'_>,
    promise: Promise,
    server: &Server,
) -> Result<Output, ToolError> {
    let structured = member(result, "structuredContent");
    let mut blocks = match member(result, "content") {
        Some(content) if matches!(content.node(), Node::Array(_)) => {
            content.items().map(block).collect()
        }
        Some(only) => vec![block(only)],
        None if result.as_str().is_some() => vec![block(result)],
        None => Vec::new(),
    };
    let is_error = member(result, "isError")
        .is_some_and(|flag| flag.node() == Node::True || flag.as_str() == Some("true"));
    let json = match structured {
        Some(structured) => Some(without_repeats(structured, &mut blocks)),
        None if is_error || promise == Promise::Nothing => None,
        None => take_promised(promise, &mut blocks),
    };
    let output = match (
        json.and_then(|json| RawValue::from_string(json).ok()),
        &mut blocks[..],
    ) {
        (Some(json), []) => Output::from(&*json),
        (Some(json), _) => Output::from(&*json).with_blocks(blocks),
        (None, [Content::Text { text }]) => Output::text(std::mem::take(text)),
        (None, _) => Output::content(blocks),
    };
    if !is_error {
        return Ok(output);
    }
    Err(ToolError::failed(match output.to_text().trim() {
        "" => "the tool failed without saying why".to_owned(),
        text => server.redact(text),
    }))
}

/// Both sides spell blocks as MCP does. One that we have no type for, such as a link, stays JSON.
fn block(block: Json<'_>) -> Content {
    let is_text = (block.get("type")).is_none_or(|kind| kind.as_str() == Some("text"));
    let text = block.get("text").filter(|_| is_text).unwrap_or(block);
    match text.as_str() {
        Some(text) => Content::text(text),
        None => (block.decode()).unwrap_or_else(|_| Content::text(block.to_string())),
    }
}

fn take_promised(promise: Promise, blocks: &mut Vec<Content>) -> Option<String> {
    let (index, json) = (blocks.iter().enumerate()).find_map(|(index, block)| match block {
        Content::Text { text } => Some((index, promise.find_in(text)?)),
        _ => None,
    })?;
    blocks.remove(index);
    Some(json)
}

/// Servers repeat structured content, or its only member, as text. The model should read it once.
fn without_repeats(structured: Json<'_>, blocks: &mut Vec<Content>) -> String {
    let mut json = structured.to_string();
    blocks.retain(|block| {
        let Content::Text { text } = block else {
            return true;
        };
        let is_text = |value: Json<'_>| value.as_str() == Some(text);
        if *text == json
            || is_text(structured)
            || structured.members().any(|(_, value)| is_text(value))
        {
            return false;
        }
        let Some(copy) = copy_in(text, structured, &json) else {
            return true;
        };
        // Numbers that all fit a float may have been rounded to fit one.
        if structured.rounding_issue().is_none() {
            json = copy;
        }
        false
    });
    json
}

/// `structured` as `text` has it, if the two are equal as far as floats can tell.
fn copy_in(text: &str, structured: Json<'_>, json: &str) -> Option<String> {
    let copy = Document::parse(text, MAX_NESTING).ok()?.root().to_string();
    let value = |json: &str| serde_json::from_str::<Value>(json).ok();
    let is_same =
        |copy: &String| copy == json || value(copy).is_some_and(|copy| Some(copy) == value(json));
    if is_same(&copy) {
        return Some(copy);
    }
    let (key, _) = structured.members().next()?;
    Some(format!("{{{}:{copy}}}", json!(key))).filter(is_same)
}
