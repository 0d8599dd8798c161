//! Amazon Bedrock's Converse.

use serde_json::{Value, json};

use super::replay::{self, array, edited, is_blank};
use super::{IMAGE_TYPES, Json, Message, Part, Requested, Response, Stop, ToolCall, Wire};
use super::{at, is_array, object, parts, text_at};

pub(crate) struct Bedrock;

impl Wire for Bedrock {
    fn tools_field(&self) -> &'static [&'static str] {
        &["toolConfig", "tools"]
    }

    fn declare(&self, name: &str, description: &str, schema: Value, _strict: bool) -> Value {
        let mut spec = json!({ "name": name, "description": description });
        spec["inputSchema"] = object([("json", schema)]);
        object([("toolSpec", spec)])
    }

    fn user_message(&self, text: &str) -> Value {
        json!({ "role": "user", "content": [{ "text": text }] })
    }

    fn read<'a>(&self, response: Json<'a>) -> Result<Response<'a>, &'static str> {
        const EXPECTED: &str = "`output.message`, or that message itself";
        let message = at(response, &["output", "message"]).unwrap_or(response);
        let content = at(message, &["content"]).filter(is_array).ok_or(EXPECTED)?;
        let mut reply = Response::stopped_for(response.get("stopReason"), classify);
        let mut blocks = Vec::new();
        for block in content.items() {
            if block.get("type").is_some() {
                return Err(EXPECTED);
            }
            let text = text_at(block, &["text"]);
            let cited = at(block, &["citationsContent", "content"]);
            let cited = cited.into_iter().flat_map(Json::items);
            reply.text.extend(text);
            reply
                .text
                .extend(cited.filter_map(|part| text_at(part, &["text"])));
            let is_unsigned = at(block, &["reasoningContent", "reasoningText"])
                .is_some_and(|reasoning| is_blank(text_at(reasoning, &["signature"])));
            if let Some(call) = at(block, &["toolUse"])
                && text_at(call, &["type"]) != Some("server_tool_use")
            {
                let id = text_at(call, &["toolUseId"]).ok_or("a `toolUseId` in each `toolUse`")?;
                let name = text_at(call, &["name"]).ok_or("a `name` in each `toolUse`")?;
                let arguments = at(call, &["input"]);
                reply.calls.push(Requested {
                    id: Some(id),
                    name,
                    arguments,
                    ..Requested::default()
                });
                let changes = [
                    ("name", Some(replay::name(name))),
                    ("input", Some(replay::arguments_object(arguments))),
                ];
                blocks.push(edited(block, &[("toolUse", Some(edited(call, &changes)))]));
            } else {
                let is_refused = (text.is_some() && is_blank(text))
                    || (is_unsigned && reply.stop != Stop::Finished);
                blocks.extend((!is_refused).then(|| block.to_string()));
            }
        }
        // Some models end with `end_turn` after whole calls, but a stop sequence can fall inside one.
        if !reply.calls.is_empty() && reply.stop_reason == Some("stop_sequence") {
            reply.stop = Stop::Halted;
        }
        if !blocks.is_empty() {
            let message = edited(message, &[("content", Some(array(&blocks)))]);
            reply.replay.push(Message::verbatim(message));
        }
        Ok(reply)
    }

    // JSON goes as text: every model takes that, for any value, with its digits intact.
    fn results(&self, calls: &[ToolCall], model: &str) -> Vec<Message> {
        // Other models refuse a result that has a status or an image.
        let takes_more = model.contains("anthropic.claude") || model.contains("amazon.nova");
        let image_types = if takes_more { IMAGE_TYPES } else { &[] };
        let block = |part: Part<'_>| match part {
            Part::Text(text) => json!({ "text": text }),
            Part::Image { data, mime_type } => {
                let format = mime_type.trim_start_matches("image/");
                json!({ "image": { "format": format, "source": { "bytes": data } } })
            }
        };
        let result = |call: &ToolCall| {
            let content = parts(call, image_types).into_iter().map(block).collect();
            let mut result = object([("toolUseId", call.id().into()), ("content", content)]);
            if takes_more && call.result().is_err() {
                result["status"] = "error".into();
            }
            object([("toolResult", result)])
        };
        let content = calls.iter().map(result).collect();
        vec![object([("role", "user".into()), ("content", content)]).into()]
    }
}

fn classify(stop_reason: &str) -> Stop {
    match stop_reason {
        "tool_use" | "end_turn" | "stop_sequence" => Stop::Finished,
        "max_tokens" | "malformed_tool_use" | "malformed_model_output" => Stop::CutOff,
        _ => Stop::Halted,
    }
}
