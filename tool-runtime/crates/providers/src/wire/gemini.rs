//! Gemini's `generateContent`.

use serde_json::{Value, json};
use tool_runtime_core::Output;
use tool_runtime_core::json::{Document, Node, quoted};

use super::replay::{self, array, edited};
use super::{Json, Message, Part, Requested, Response, Stop, ToolCall, Wire};
use super::{at, is_array, is_true, joined, object, parts, text_at};

pub(crate) struct Gemini;

const IMAGE_TYPES: &[&str] = &["image/png", "image/jpeg", "image/webp"];
/// Protocol buffers refuse deep nesting, and spend several of their levels on each of JSON's.
const MOST_NESTING: usize = 24;

impl Wire for Gemini {
    fn history_field(&self) -> &'static str {
        "contents"
    }

    fn tools(&self, declarations: Vec<Value>) -> Vec<Value> {
        vec![object([("functionDeclarations", declarations.into())])]
    }

    fn declare(&self, name: &str, description: &str, schema: Value, _strict: bool) -> Value {
        let mut function = json!({ "name": name, "description": description });
        function["parametersJsonSchema"] = schema;
        function
    }

    fn user_message(&self, text: &str) -> Value {
        json!({ "role": "user", "parts": [{ "text": text }] })
    }

    fn read<'a>(&self, response: Json<'a>) -> Result<Response<'a>, &'static str> {
        let candidate = at(response, &["candidates"])
            .and_then(|all| all.items().next())
            .unwrap_or(response);
        let content = at(candidate, &["content"]).unwrap_or(candidate);
        // Google's Python SDK writes the same fields in snake case.
        let finish = candidate.get("finishReason");
        let finish = finish.or(candidate.get("finish_reason"));
        let mut reply = Response::stopped_for(finish, classify);
        let Some(parts) = at(content, &["parts"]).filter(is_array) else {
            return finish
                .map(|_| reply)
                .ok_or("`candidates[0].content`, or that content itself");
        };
        let mut kept = Vec::new();
        for part in parts.items() {
            if !is_true(part, "thought") {
                reply.text.extend(text_at(part, &["text"]));
            }
            let mut keys = ["functionCall", "function_call"].into_iter();
            if let Some((key, call)) = keys.find_map(|key| Some((key, at(part, &[key])?))) {
                let arguments = at(call, &["args"]);
                reply.calls.push(Requested {
                    id: text_at(call, &["id"]),
                    name: text_at(call, &["name"]).ok_or("a `name` in each `functionCall`")?,
                    arguments,
                    ..Requested::default()
                });
                let args = arguments.map(|_| replay::arguments_object(arguments));
                let call = edited(call, &[("args", args)]);
                kept.push(edited(part, &[(key, Some(call))]));
            } else if !is_empty(part) {
                kept.push(part.to_string());
            }
        }
        if !kept.is_empty() {
            let changes = [
                ("role", Some(quoted("model"))),
                ("parts", Some(array(&kept))),
            ];
            let content = edited(content, &changes);
            reply.replay.push(Message::verbatim(content));
        }
        Ok(reply)
    }

    fn results(&self, calls: &[ToolCall], _model: &str) -> Vec<Message> {
        let parts = calls.iter().map(result).collect();
        vec![object([("role", "user".into()), ("parts", parts)]).into()]
    }
}

fn classify(finish_reason: &str) -> Stop {
    match finish_reason {
        "STOP" => Stop::Finished,
        "MAX_TOKENS" | "CONTINUATION" => Stop::CutOff,
        "MALFORMED_FUNCTION_CALL" | "MALFORMED_RESPONSE" => Stop::Failed,
        _ => Stop::Halted,
    }
}

/// Gemini refuses a part that holds nothing, not even a signature.
fn is_empty(part: Json<'_>) -> bool {
    part.members().all(|(key, value)| {
        key == "thought" || value.node() == Node::Null || value.as_str() == Some("")
    })
}

fn result(call: &ToolCall) -> Value {
    let parts = parts(call, IMAGE_TYPES);
    let response = match call.result() {
        Ok(output) => {
            let output = structured(output).unwrap_or_else(|| joined(&parts).into());
            object([("output", output)])
        }
        Err(error) => json!({ "error": error.to_string() }),
    };
    let mut result = object([
        ("name", call.declared_name().into()),
        ("response", response),
    ]);
    if let Some(id) = call.id() {
        result["id"] = id.into();
    }
    let images = parts.iter().filter_map(|part| match part {
        Part::Image { data, mime_type } => {
            Some(json!({ "inlineData": { "mimeType": mime_type, "data": data } }))
        }
        Part::Text(_) => None,
    });
    let images: Vec<_> = images.collect();
    if !images.is_empty() {
        result["parts"] = images.into();
    }
    object([("functionResponse", result)])
}

/// The result as JSON, if it is nothing else and Gemini would read it faithfully.
fn structured(output: &Output) -> Option<Value> {
    let text = output.structured().filter(|_| output.blocks().is_empty())?;
    let document = Document::parse(text, MOST_NESTING).ok()?;
    document.root().to_exact_value().ok().filter(survives)
}

/// Gemini holds numbers as doubles, and takes any `$ref` key for a pointer to a media part.
fn survives(value: &Value) -> bool {
    match value {
        Value::Number(number) => number.as_i128().is_none_or(|whole| whole.abs() <= 1 << 53),
        Value::Array(items) => items.iter().all(survives),
        Value::Object(members) => !members.contains_key("$ref") && members.values().all(survives),
        _ => true,
    }
}
