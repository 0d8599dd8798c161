//! OpenAI's Chat Completions, which Ollama, vLLM and llama.cpp also speak.

use std::collections::HashSet;

use serde::Serialize;
use serde_json::{Value, json};
use tool_runtime_core::json::quoted;

use super::replay::{self, array, edited, is_blank};
use super::{Json, Message, Requested, Response, Stop, ToolCall, Wire};
use super::{at, joined, object, parts, text_at};

const CALL_ID: &str = "tool_call_id";

pub(crate) struct Chat;

#[derive(Serialize)]
#[serde(tag = "role", rename = "tool")]
struct ToolMessage<'a> {
    content: String,
    tool_call_id: Option<&'a Value>,
}

impl Wire for Chat {
    fn declare(&self, name: &str, description: &str, schema: Value, strict: bool) -> Value {
        let mut function = json!({ "name": name, "description": description });
        function["parameters"] = schema;
        if strict {
            function["strict"] = true.into();
        }
        object([("type", "function".into()), ("function", function)])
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
        let mut reply = Response::stopped_for(choice.get("finish_reason"), classify);
        let refusal = text_at(message, &["refusal"]);
        reply.text.extend(text_at(message, &["content"]));
        let texts = blocks.iter().filter_map(|&block| text_at(block, &["text"]));
        reply.text.extend(texts.chain(refusal));

        let (mut ids, mut calls) = (HashSet::new(), Vec::new());
        for call in at(message, &["tool_calls"])
            .into_iter()
            .flat_map(Json::items)
        {
            let (requested, replay) = read_call(call, &mut ids)?;
            reply.calls.push(requested);
            calls.push(replay);
        }
        // Servers refuse an empty list of calls, and a message with neither calls nor content.
        let has_calls = !calls.is_empty();
        let mut changes = vec![("tool_calls", has_calls.then(|| array(&calls)))];
        if !has_calls && at(message, &["content"]).is_none() {
            changes.extend(refusal.map(|refusal| ("content", Some(quoted(refusal)))));
        }
        if has_calls || !is_blank(Some(&reply.text)) || at(message, &["audio"]).is_some() {
            let message = edited(message, &changes);
            reply.replay.push(Message::verbatim(message));
        }
        Ok(reply)
    }

    fn results(&self, calls: &[ToolCall], _model: &str) -> Vec<Message> {
        let result = |call: &ToolCall| {
            Message::of(&ToolMessage {
                content: joined(&parts(call, &[])),
                tool_call_id: (call.result_fields.iter())
                    .find_map(|(key, id)| (*key == CALL_ID).then_some(id)),
            })
        };
        calls.iter().map(result).collect()
    }
}

/// A call, and its JSON for the history. There it has an id that is not yet among `ids`.
fn read_call<'a>(
    call: Json<'a>,
    ids: &mut HashSet<String>,
) -> Result<(Requested<'a>, String), &'static str> {
    let id = text_at(call, &["id"]).filter(|id| !id.is_empty() && !ids.contains(*id));
    // Mistral takes only nine letters and digits.
    let mut made_up = (ids.len()..).map(|number| format!("call{number:05}"));
    let history_id = id.map(str::to_owned);
    let history_id = history_id.or_else(|| made_up.find(|id| !ids.contains(id)));
    let history_id = history_id.unwrap_or_default();
    let mut changes = Vec::with_capacity(3);
    changes.push(("id", Some(quoted(&history_id))));
    let mut requested = Requested {
        id,
        ..Requested::default()
    };
    if let Some(function) = at(call, &["function"]) {
        requested.name = text_at(function, &["name"]).unwrap_or_default();
        requested.arguments = at(function, &["arguments"]);
        let mended = [
            ("name", Some(replay::name(requested.name))),
            (
                "arguments",
                Some(replay::arguments_text(requested.arguments)),
            ),
        ];
        changes.push(("type", Some(quoted("function"))));
        changes.push(("function", Some(edited(function, &mended))));
    } else {
        let kind = text_at(call, &["type"]).filter(|kind| *kind != "function");
        let kind = kind.ok_or("a `function` in each tool call")?;
        requested.name = text_at(call, &[kind, "name"]).unwrap_or(kind);
        requested.is_foreign = true;
    }
    requested
        .result_fields
        .push((CALL_ID, history_id.as_str().into()));
    ids.insert(history_id);
    Ok((requested, edited(call, &changes)))
}

fn classify(finish_reason: &str) -> Stop {
    match finish_reason.to_ascii_lowercase().as_str() {
        "tool_calls" | "stop" | "function_call" => Stop::Finished,
        // Compatible servers' words for the same.
        "eos" | "eos_token" | "end_turn" | "tool_use" | "tool_call" => Stop::Finished,
        "length" | "model_length" | "max_tokens" => Stop::CutOff,
        "error" => Stop::Failed,
        _ => Stop::Halted,
    }
}
