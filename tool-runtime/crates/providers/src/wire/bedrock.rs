//! Amazon Bedrock's Converse.

use serde_json::{Value, json};

use super::{IMAGE_TYPES, Json, Message, Part, Requested, Response, Stop, ToolCall, Wire};
use super::{at, is_array, parts, text_at};

pub(crate) struct Bedrock;

impl Wire for Bedrock {
    fn tools_field(&self) -> &'static [&'static str] {
        &["toolConfig", "tools"]
    }

    fn declare(&self, name: &str, description: &str, schema: Value, _strict: bool) -> Value {
        let spec =
            json!({ "name": name, "description": description, "inputSchema": { "json": schema } });
        json!({ "toolSpec": spec })
    }

    fn user_message(&self, text: &str) -> Value {
        json!({ "role": "user", "content": [{ "text": text }] })
    }

    fn read<'a>(&self, response: Json<'a>) -> Result<Response<'a>, &'static str> {
        const EXPECTED: &str = "`output.message`, or that message itself";
        let message = at(response, &["output", "message"]).unwrap_or(response);
        let content = at(message, &["content"]).filter(is_array).ok_or(EXPECTED)?;
        let mut reply = Response::default();
        for block in content.items() {
            if block.get("type").is_some() {
                return Err(EXPECTED);
            }
            reply.text.extend(text_at(block, &["text"]));
            if let Some(call) = at(block, &["toolUse"])
                && text_at(call, &["type"]) != Some("server_tool_use")
            {
                reply.calls.push(Requested {
                    id: Some(
                        text_at(call, &["toolUseId"]).ok_or("a `toolUseId` in each `toolUse`")?,
                    ),
                    name: text_at(call, &["name"]).ok_or("a `name` in each `toolUse`")?,
                    arguments: at(call, &["input"]),
                });
            }
        }
        if !matches!(
            text_at(response, &["stopReason"]),
            None | Some("end_turn" | "tool_use" | "stop_sequence")
        ) {
            reply.stop = Stop::CutOff;
        }
        if content.items().len() > 0 {
            reply.replay.push(Message::verbatim(message.to_string()));
        }
        Ok(reply)
    }

    // JSON goes as text: every model takes that, for any value, with its digits intact.
    fn results(&self, calls: &[ToolCall]) -> Vec<Value> {
        let block = |part: Part<'_>| match part {
            Part::Text(text) => json!({ "text": text }),
            Part::Image { data, mime_type } => {
                let format = mime_type.trim_start_matches("image/");
                json!({ "image": { "format": format, "source": { "bytes": data } } })
            }
        };
        let result = |call: &ToolCall| {
            let content: Value = parts(call, IMAGE_TYPES).into_iter().map(block).collect();
            let mut result = json!({ "toolUseId": call.id(), "content": content });
            if call.result().is_err() {
                result["status"] = "error".into();
            }
            json!({ "toolResult": result })
        };
        vec![json!({ "role": "user", "content": calls.iter().map(result).collect::<Value>() })]
    }
}
