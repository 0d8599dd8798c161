//! OpenAI's Chat Completions, which Ollama, vLLM and llama.cpp also speak.

use serde_json::{Value, json};

use super::{Json, Message, Requested, Response, Stop, ToolCall, Wire, at, joined, parts, text_at};

pub(crate) struct Chat;

impl Wire for Chat {
    fn declare(&self, name: &str, description: &str, schema: Value, strict: bool) -> Value {
        let mut function =
            json!({ "name": name, "description": description, "parameters": schema });
        if strict {
            function["strict"] = true.into();
        }
        json!({ "type": "function", "function": function })
    }

    fn read<'a>(&self, response: Json<'a>) -> Result<Response<'a>, &'static str> {
        let choice = at(response, &["choices"])
            .and_then(|all| all.items().next())
            .unwrap_or(response);
        let message = at(choice, &["message"]).unwrap_or(choice);
        let blocks = at(message, &["content"]).into_iter().flat_map(Json::items);
        let is_foreign = |block: Json| matches!(text_at(block, &["type"]), None | Some("tool_use"));
        let blocks: Vec<_> = blocks.collect();
        if text_at(message, &["role"]) != Some("assistant")
            || blocks.iter().copied().any(is_foreign)
        {
            return Err("`choices[0].message`, or that message itself");
        }
        let mut reply = Response::default();
        reply
            .text
            .extend(text_at(message, &["content"]).or(text_at(message, &["refusal"])));
        reply
            .text
            .extend(blocks.iter().filter_map(|&block| text_at(block, &["text"])));
        for call in at(message, &["tool_calls"])
            .into_iter()
            .flat_map(Json::items)
        {
            reply.calls.push(Requested {
                id: text_at(call, &["id"]),
                name: text_at(call, &["function", "name"])
                    .ok_or("`function.name` in each tool call")?,
                arguments: at(call, &["function", "arguments"]),
            });
        }
        if matches!(
            text_at(choice, &["finish_reason"]),
            Some("length" | "content_filter")
        ) {
            reply.stop = Stop::CutOff;
        }
        // Ollama refuses the empty text that a call without arguments can stream as. The pattern
        // cannot match inside a string, where quotes are escaped.
        let replay = message
            .to_string()
            .replace(r#""arguments":"""#, r#""arguments":"{}""#);
        reply.replay.push(Message::verbatim(replay));
        Ok(reply)
    }

    fn results(&self, calls: &[ToolCall]) -> Vec<Value> {
        let result = |call: &ToolCall| {
            let mut message = json!({ "role": "tool", "content": joined(&parts(call, &[])) });
            if let Some(id) = call.id() {
                message["tool_call_id"] = id.into();
            }
            message
        };
        calls.iter().map(result).collect()
    }
}
