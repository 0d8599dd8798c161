//! Anthropic's Messages.

use serde_json::{Value, json};

use super::{Json, Message, Part, Requested, Response, Stop, ToolCall, Wire};
use super::{at, is_array, text_at, text_or_blocks};

pub(crate) struct Anthropic;

impl Wire for Anthropic {
    fn declare(&self, name: &str, description: &str, schema: Value, strict: bool) -> Value {
        let mut tool = json!({ "name": name, "description": description, "input_schema": schema });
        if strict {
            tool["strict"] = true.into();
        }
        tool
    }

    fn read<'a>(&self, response: Json<'a>) -> Result<Response<'a>, &'static str> {
        let content = at(response, &["content"])
            .filter(is_array)
            .ok_or("a `content` array")?;
        let mut reply = Response::default();
        for block in content.items() {
            // A `server_tool_use` is Anthropic's to answer.
            match text_at(block, &["type"]).ok_or("a `type` in each content block")? {
                "tool_use" => reply.calls.push(Requested {
                    id: Some(text_at(block, &["id"]).ok_or("an `id` in each `tool_use`")?),
                    name: text_at(block, &["name"]).ok_or("a `name` in each `tool_use`")?,
                    arguments: at(block, &["input"]),
                }),
                "text" => reply.text.extend(text_at(block, &["text"])),
                _ => {}
            }
        }
        reply.stop = match text_at(response, &["stop_reason"]) {
            Some("max_tokens" | "model_context_window_exceeded" | "refusal") => Stop::CutOff,
            Some("pause_turn") => Stop::Paused,
            _ => Stop::Finished,
        };
        if content.items().len() > 0 {
            let message = format!(r#"{{"role":"assistant","content":{content}}}"#);
            reply.replay.push(Message::verbatim(message));
        }
        Ok(reply)
    }

    fn results(&self, calls: &[ToolCall]) -> Vec<Value> {
        let block = |part: &Part<'_>| match part {
            Part::Text(text) => json!({ "type": "text", "text": text }),
            Part::Image { data, mime_type } => json!({
                "type": "image",
                "source": { "type": "base64", "media_type": mime_type, "data": data },
            }),
        };
        let result = |call: &ToolCall| {
            let content = text_or_blocks(call, block);
            let mut result =
                json!({ "type": "tool_result", "tool_use_id": call.id(), "content": content });
            if call.result().is_err() {
                result["is_error"] = true.into();
            }
            result
        };
        vec![json!({ "role": "user", "content": calls.iter().map(result).collect::<Value>() })]
    }
}
