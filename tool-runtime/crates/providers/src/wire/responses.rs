//! OpenAI's Responses.

use serde_json::{Value, json};

use super::{Json, Message, Part, Requested, Response, Stop, ToolCall, Wire};
use super::{at, is_array, text_at, text_or_blocks};

pub(crate) struct Responses;

impl Wire for Responses {
    fn history_field(&self) -> &'static str {
        "input"
    }

    // Left out, `strict` is tried and silently given up, so it is always stated.
    fn declare(&self, name: &str, description: &str, schema: Value, strict: bool) -> Value {
        json!({
            "type": "function",
            "name": name,
            "description": description,
            "parameters": schema,
            "strict": strict,
        })
    }

    fn read<'a>(&self, response: Json<'a>) -> Result<Response<'a>, &'static str> {
        let output = at(response, &["output"])
            .or(Some(response))
            .filter(is_array);
        let mut reply = Response::default();
        for item in output
            .ok_or("an `output` array, or that array itself")?
            .items()
        {
            match text_at(item, &["type"]).ok_or("a `type` in each output item")? {
                "function_call" => reply.calls.push(Requested {
                    id: Some(
                        text_at(item, &["call_id"]).ok_or("a `call_id` in each function call")?,
                    ),
                    name: text_at(item, &["name"]).ok_or("a `name` in each function call")?,
                    arguments: at(item, &["arguments"]),
                }),
                "message" => {
                    let blocks = at(item, &["content"]).into_iter().flat_map(Json::items);
                    let said = |block| text_at(block, &["text"]).or(text_at(block, &["refusal"]));
                    reply.text.extend(blocks.filter_map(said));
                }
                _ => {}
            }
            reply.replay.push(Message::verbatim(item.to_string()));
        }
        match text_at(response, &["status"]) {
            Some("queued" | "in_progress") => return Err("a response that has finished"),
            Some("incomplete" | "cancelled") => reply.stop = Stop::CutOff,
            _ => {}
        }
        Ok(reply)
    }

    fn results(&self, calls: &[ToolCall]) -> Vec<Value> {
        let block = |part: &Part<'_>| match part {
            Part::Text(text) => json!({ "type": "input_text", "text": text }),
            Part::Image { data, mime_type } => {
                json!({ "type": "input_image", "image_url": format!("data:{mime_type};base64,{data}") })
            }
        };
        let result = |call: &ToolCall| {
            let output = text_or_blocks(call, block);
            json!({ "type": "function_call_output", "call_id": call.id(), "output": output })
        };
        calls.iter().map(result).collect()
    }
}
