//! Each provider's spelling of declarations, turns and results.

mod anthropic;
mod bedrock;
mod chat;
mod gemini;
mod responses;

use std::borrow::Cow;

use serde_json::{Value, json};
use tool_runtime_core::json::Json;
use tool_runtime_core::{Content, Output};

use super::call::ToolCall;
use super::message::Message;

pub(super) use anthropic::Anthropic;
pub(super) use bedrock::Bedrock;
pub(super) use chat::Chat;
pub(super) use gemini::Gemini;
pub(super) use responses::Responses;

pub(super) trait Wire {
    /// The request's field for the conversation.
    fn history_field(&self) -> &'static str {
        "messages"
    }

    /// The path to the request's list of tools.
    fn tools_field(&self) -> &'static [&'static str] {
        &["tools"]
    }

    /// The entries of that list.
    fn tools(&self, declarations: Vec<Value>) -> Vec<Value> {
        declarations
    }

    fn declare(&self, name: &str, description: &str, schema: Value, strict: bool) -> Value;

    fn user_message(&self, text: &str) -> Value {
        json!({ "role": "user", "content": text })
    }

    /// Reads a whole response, or the assistant's part of one. An error says what was expected.
    fn read<'a>(&self, response: Json<'a>) -> Result<Response<'a>, &'static str>;

    /// The messages that answer `calls`, of which there is at least one.
    fn results(&self, calls: &[ToolCall]) -> Vec<Value>;
}

/// What the model sent.
#[derive(Default)]
pub(super) struct Response<'a> {
    /// To be sent back as it came: providers check their reasoning items and signatures.
    pub replay: Vec<Message>,
    pub text: String,
    pub calls: Vec<Requested<'a>>,
    pub stop: Stop,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Stop {
    #[default]
    Finished,
    /// By a token limit or a content filter.
    CutOff,
    /// The provider wants the turn sent back so that it can go on.
    Paused,
}

pub(super) struct Requested<'a> {
    pub id: Option<&'a str>,
    pub name: &'a str,
    pub arguments: Option<Json<'a>>,
}

/// The value at `path`, unless it is missing or null.
pub(super) fn at<'a>(json: Json<'a>, path: &[&str]) -> Option<Json<'a>> {
    let found = path.iter().try_fold(json, |json, key| json.get(key));
    found.filter(|found| found.node() != tool_runtime_core::json::Node::Null)
}

pub(super) fn text_at<'a>(json: Json<'a>, path: &[&str]) -> Option<&'a str> {
    at(json, path)?.as_str()
}

fn is_array(json: &Json<'_>) -> bool {
    matches!(json.node(), tool_runtime_core::json::Node::Array(_))
}

/// A piece of a result, as far as providers tell them apart.
enum Part<'a> {
    Text(Cow<'a, str>),
    Image { data: &'a str, mime_type: &'a str },
}

const IMAGE_TYPES: &[&str] = &["image/png", "image/jpeg", "image/webp", "image/gif"];

/// Never empty and never blank, since providers refuse both. What a provider would refuse to look
/// at, anything but text and `image_types`, becomes a note of what it was.
fn parts<'a>(call: &'a ToolCall, image_types: &[&str]) -> Vec<Part<'a>> {
    let mut parts = match call.result() {
        Ok(output) => output_parts(output, image_types),
        Err(error) => vec![Part::Text(format!("Error: {error}").into())],
    };
    parts.retain(|part| !matches!(part, Part::Text(text) if text.trim().is_empty()));
    if parts.is_empty() {
        parts.push(Part::Text("(empty)".into()));
    }
    parts
}

fn output_parts<'a>(output: &'a Output, image_types: &[&str]) -> Vec<Part<'a>> {
    let blocks = output.blocks().iter().map(|block| match block {
        Content::Image { data, mime_type } if image_types.contains(&mime_type.as_str()) => {
            Part::Image { data, mime_type }
        }
        other => Part::Text(other.to_text()),
    });
    output
        .value_text()
        .map(Part::Text)
        .into_iter()
        .chain(blocks)
        .collect()
}

/// The parts as one text, leaving out images.
fn joined(parts: &[Part<'_>]) -> String {
    let texts = parts.iter().filter_map(|part| match part {
        Part::Text(text) => Some(&**text),
        Part::Image { .. } => None,
    });
    texts.collect::<Vec<_>>().join("\n")
}

/// Plain text where there is no image, else a block for each part.
fn text_or_blocks(call: &ToolCall, block: impl Fn(&Part<'_>) -> Value) -> Value {
    let parts = parts(call, IMAGE_TYPES);
    match parts.iter().any(|part| matches!(part, Part::Image { .. })) {
        true => parts.iter().map(block).collect(),
        false => joined(&parts).into(),
    }
}
