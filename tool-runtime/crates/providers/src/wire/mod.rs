//! Each provider's spelling of declarations, turns and results.

mod anthropic;
mod bedrock;
mod chat;
mod gemini;
mod replay;
mod responses;

use std::borrow::Cow;

use serde_json::{Value, json};
use tool_runtime_core::json::{Json, Node};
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

    /// The messages that answer `calls`, of which there is at least one. `model` may be empty.
    fn results(&self, calls: &[ToolCall], model: &str) -> Vec<Message>;
}

/// What the model sent.
#[derive(Default)]
pub(super) struct Response<'a> {
    /// Changed only where the provider would refuse it: they check their reasoning and signatures.
    pub replay: Vec<Message>,
    pub text: String,
    pub calls: Vec<Requested<'a>>,
    pub stop: Stop,
    pub stop_reason: Option<&'a str>,
}

impl<'a> Response<'a> {
    /// An empty response that stopped for `reason`. A message on its own has no such field, and is
    /// taken as finished. A null one comes from a stream that has not ended.
    fn stopped_for(reason: Option<Json<'a>>, classify: fn(&str) -> Stop) -> Self {
        let stop_reason = reason.and_then(Json::as_str);
        let stop = match reason {
            None => Stop::Finished,
            Some(_) => stop_reason.map_or(Stop::Halted, classify),
        };
        Self {
            stop,
            stop_reason,
            ..Self::default()
        }
    }
}

/// Why a turn ended. Calls run only when it is `Finished`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Stop {
    #[default]
    Finished,
    /// By a token limit, or by output that the provider could not use. The model can try again.
    CutOff,
    /// By a filter, a refusal or a reason that we do not know. Going on is the user's decision.
    Halted,
    /// The provider wants the turn sent back so that it can go on.
    Paused,
    /// By a fault on the provider's side.
    Failed,
}

#[derive(Default)]
pub(super) struct Requested<'a> {
    pub id: Option<&'a str>,
    pub name: &'a str,
    pub arguments: Option<Json<'a>>,
    /// Whether it is for a kind of tool that we never declare, so that its name is not one of ours.
    pub is_foreign: bool,
    /// What the provider needs in this call's result, beyond the usual.
    pub result_fields: Vec<(&'static str, Value)>,
}

/// An object that takes its members over. `json!` would copy them.
fn object<const N: usize>(members: [(&str, Value); N]) -> Value {
    members.into_iter().collect()
}

/// The member `key` of `call`, if it has one, for its result to repeat.
fn echoed(call: Json<'_>, key: &'static str) -> Vec<(&'static str, Value)> {
    let value = at(call, &[key]).and_then(|value| value.to_exact_value().ok());
    value.map(|value| (key, value)).into_iter().collect()
}

fn with_result_fields(mut result: Value, call: &ToolCall) -> Value {
    for (key, value) in &call.result_fields {
        result[*key] = value.clone();
    }
    result
}

/// The value at `path`, unless it is missing or null.
pub(super) fn at<'a>(json: Json<'a>, path: &[&str]) -> Option<Json<'a>> {
    let found = path.iter().try_fold(json, |json, key| json.get(key));
    found.filter(|found| found.node() != Node::Null)
}

pub(super) fn text_at<'a>(json: Json<'a>, path: &[&str]) -> Option<&'a str> {
    at(json, path)?.as_str()
}

pub(super) fn is_true(json: Json<'_>, key: &str) -> bool {
    json.get(key).is_some_and(|flag| flag.node() == Node::True)
}

fn is_array(json: &Json<'_>) -> bool {
    matches!(json.node(), Node::Array(_))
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
