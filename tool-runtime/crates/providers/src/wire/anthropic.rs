//! Anthropic's Messages.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::replay::{self, array, edited, is_blank};
use super::{Json, Message, Part, Requested, Response, Stop, ToolCall, Wire};
use super::{at, echoed, is_array, object, text_at, text_or_blocks, with_result_fields};

pub(crate) struct Anthropic;

impl Wire for Anthropic {
    fn declare(&self, name: &str, description: &str, schema: Value, strict: bool) -> Value {
        let mut tool = json!({ "name": name, "description": description });
        tool["input_schema"] = schema;
        if strict {
            tool["strict"] = true.into();
        }
        tool
    }

    fn read<'a>(&self, response: Json<'a>) -> Result<Response<'a>, &'static str> {
        let content = at(response, &["content"])
            .filter(is_array)
            .ok_or("a `content` array")?;
        let mut reply = Response::stopped_for(response.get("stop_reason"), classify);
        let is_whole = matches!(reply.stop, Stop::Finished | Stop::Paused);
        let answered: HashSet<_> = content
            .items()
            .filter_map(|block| text_at(block, &["tool_use_id"]))
            .collect();
        // What comes before a `fallback` block is from a model that went on to refuse.
        let fallback = content.items().enumerate();
        let fallback = fallback.filter(|(_, block)| text_at(*block, &["type"]) == Some("fallback"));
        let fallback = fallback.last().map_or(0, |(index, _)| index);

        let mut blocks = Vec::new();
        for (index, block) in content.items().enumerate() {
            let id = text_at(block, &["id"]);
            match text_at(block, &["type"]).ok_or("a `type` in each content block")? {
                "tool_use" if index < fallback => {}
                "tool_use" => {
                    let name = text_at(block, &["name"]).ok_or("a `name` in each `tool_use`")?;
                    let arguments = at(block, &["input"]);
                    reply.calls.push(Requested {
                        id: Some(id.ok_or("an `id` in each `tool_use`")?),
                        name,
                        arguments,
                        is_foreign: at(block, &["toolset_name"]).is_some(),
                        result_fields: echoed(block, "toolset_name"),
                    });
                    let changes = [
                        ("name", Some(replay::name(name))),
                        ("input", Some(replay::arguments_object(arguments))),
                    ];
                    blocks.push(edited(block, &changes));
                }
                "text" => {
                    let text = text_at(block, &["text"]);
                    reply.text.extend(text);
                    blocks.extend((!is_blank(text)).then(|| block.to_string()));
                }
                "thinking" if !is_whole && is_blank(text_at(block, &["signature"])) => {}
                // These are Anthropic's to answer, which it does only in a turn that goes on.
                "server_tool_use" | "mcp_tool_use"
                    if !is_whole && !id.is_some_and(|id| answered.contains(id)) => {}
                _ => blocks.push(block.to_string()),
            }
        }
        // Only `tool_use` asks for calls to be run.
        if !reply.calls.is_empty()
            && matches!(reply.stop_reason, Some("end_turn" | "stop_sequence"))
        {
            reply.stop = Stop::Halted;
        }
        if !blocks.is_empty() {
            let message = format!(r#"{{"role":"assistant","content":{}}}"#, array(&blocks));
            reply.replay.push(Message::verbatim(message));
        }
        Ok(reply)
    }

    fn results(&self, calls: &[ToolCall], _model: &str) -> Vec<Message> {
        let block = |part: &Part<'_>| match part {
            Part::Text(text) => json!({ "type": "text", "text": text }),
            Part::Image { data, mime_type } => json!({
                "type": "image",
                "source": { "type": "base64", "media_type": mime_type, "data": data },
            }),
        };
        let result = |call: &ToolCall| {
            let mut result = json!({ "type": "tool_result", "tool_use_id": call.id() });
            result["content"] = text_or_blocks(call, block);
            if call.result().is_err() {
                result["is_error"] = true.into();
            }
            with_result_fields(result, call)
        };
        let content = calls.iter().map(result).collect();
        vec![object([("role", "user".into()), ("content", content)]).into()]
    }
}

fn classify(stop_reason: &str) -> Stop {
    match stop_reason {
        "tool_use" | "end_turn" | "stop_sequence" => Stop::Finished,
        "pause_turn" | "compaction" => Stop::Paused,
        "max_tokens" | "schema_enforcement_failed" | "server_timeout" => Stop::CutOff,
        _ => Stop::Halted,
    }
}
