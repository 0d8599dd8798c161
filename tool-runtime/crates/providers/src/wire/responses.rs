//! OpenAI's Responses.

use serde_json::{Value, json};

use super::replay::{self, edited};
use super::{Json, Message, Part, Requested, Response, Stop, ToolCall, Wire};
use super::{at, echoed, is_array, object, text_at, text_or_blocks, with_result_fields};

pub(crate) struct Responses;

impl Wire for Responses {
    fn history_field(&self) -> &'static str {
        "input"
    }

    // Left out, `strict` is tried and silently given up, so it is always stated.
    fn declare(&self, name: &str, description: &str, schema: Value, strict: bool) -> Value {
        object([
            ("type", "function".into()),
            ("name", name.into()),
            ("description", description.into()),
            ("parameters", schema),
            ("strict", strict.into()),
        ])
    }

    fn read<'a>(&self, response: Json<'a>) -> Result<Response<'a>, &'static str> {
        let output = at(response, &["output"])
            .or(Some(response))
            .filter(is_array);
        let output = output.ok_or("an `output` array, or that array itself")?;
        let mut reply = Response::stopped_for(at(response, &["status"]), classify);
        if matches!(reply.stop_reason, Some("queued" | "in_progress")) {
            return Err("a response that has finished");
        }
        if let Some(reason) = text_at(response, &["incomplete_details", "reason"]) {
            reply.stop_reason = Some(reason);
            reply.stop = match reason {
                "content_filter" => Stop::Halted,
                _ => Stop::CutOff,
            };
        }
        // A reasoning item is refused without the item that it led to.
        let mut reasoning = Vec::new();
        for item in output.items() {
            let mut changes = Vec::new();
            match text_at(item, &["type"]).ok_or("a `type` in each output item")? {
                "reasoning" => {
                    reasoning.push(Message::verbatim(item.to_string()));
                    continue;
                }
                "function_call" => {
                    let call = read_call(item)?;
                    changes.push(("name", Some(replay::name(call.name))));
                    changes.push(("arguments", Some(replay::arguments_text(call.arguments))));
                    reply.calls.push(call);
                    let status = text_at(item, &["status"]);
                    if reply.stop == Stop::Finished && status.is_some_and(|is| is != "completed") {
                        reply.stop = Stop::CutOff;
                    }
                }
                "custom_tool_call" => {
                    let mut call = read_call(item)?;
                    call.is_foreign = true;
                    call.result_fields
                        .push(("type", "custom_tool_call_output".into()));
                    reply.calls.push(call);
                }
                "message" if text_at(item, &["phase"]) != Some("commentary") => {
                    let blocks = at(item, &["content"]).into_iter().flat_map(Json::items);
                    let said = |block| text_at(block, &["text"]).or(text_at(block, &["refusal"]));
                    reply.text.extend(blocks.filter_map(said));
                }
                _ => {}
            }
            reply.replay.append(&mut reasoning);
            reply.replay.push(Message::verbatim(edited(item, &changes)));
        }
        Ok(reply)
    }

    fn results(&self, calls: &[ToolCall], _model: &str) -> Vec<Message> {
        let block = |part: &Part<'_>| match part {
            Part::Text(text) => json!({ "type": "input_text", "text": text }),
            Part::Image { data, mime_type } => {
                json!({ "type": "input_image", "image_url": format!("data:{mime_type};base64,{data}") })
            }
        };
        let result = |call: &ToolCall| {
            let mut result = json!({ "type": "function_call_output", "call_id": call.id() });
            result["output"] = text_or_blocks(call, block);
            with_result_fields(result, call).into()
        };
        calls.iter().map(result).collect()
    }
}

fn read_call(item: Json<'_>) -> Result<Requested<'_>, &'static str> {
    let name = text_at(item, &["name"]).ok_or("a `name` in each call")?;
    // A tool outside any namespace may still be given the default one, or one of its own name.
    let namespace = text_at(item, &["namespace"]);
    Ok(Requested {
        id: Some(text_at(item, &["call_id"]).ok_or("a `call_id` in each call")?),
        name,
        arguments: at(item, &["arguments"]),
        is_foreign: namespace
            .is_some_and(|namespace| !["", "functions", name].contains(&namespace)),
        result_fields: echoed(item, "caller"),
    })
}

fn classify(status: &str) -> Stop {
    match status {
        "completed" => Stop::Finished,
        "incomplete" => Stop::CutOff,
        "failed" => Stop::Failed,
        _ => Stop::Halted,
    }
}
