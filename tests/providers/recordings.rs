//! Random turns in the shape that each provider sends them, both whole and as a stream.

use aws_smithy_eventstream::frame::write_message_to;
use aws_smithy_types::event_stream::{Header, HeaderValue, Message};
use fastrand::Rng;
use serde_json::{Value, json};
use tool_runtime::providers::Dialect;

/// One dialect for each form of stream.
pub const SHAPES: [Dialect; 5] = [
    Dialect::OpenAi,
    Dialect::OpenAiResponses,
    Dialect::Anthropic,
    Dialect::Gemini,
    Dialect::Bedrock,
];

const WORDS: [&str; 8] = [
    "Köln", " 日本", "🦀", "\ndata: ", "\"}{", "\\", " [DONE]", "\r\n\r\n",
];

pub struct Recording {
    pub whole: String,
    pub stream: Vec<u8>,
    /// The arguments of each call, all to `verbatim`.
    pub calls: Vec<String>,
    pub is_cut_off: bool,
}

struct Script {
    rng: Rng,
    thought: String,
    text: String,
    calls: Vec<String>,
    is_cut_off: bool,
}

pub fn record(dialect: Dialect, seed: u64) -> Recording {
    let mut rng = Rng::with_seed(seed);
    let prose = |rng: &mut Rng| -> String {
        let words = (0..rng.usize(..6)).map(|_| WORDS[rng.usize(..WORDS.len())]);
        ["So"].into_iter().chain(words).collect()
    };
    let arguments = |rng: &mut Rng| match rng.u8(..4) {
        0 => "{}".to_owned(),
        _ => format!(
            r#"{{"z":{},"wei":{}000000000001,"a":[{{"b":null}},1.50]}}"#,
            json!(prose(rng)),
            rng.u64(1..),
        ),
    };
    let mut script = Script {
        thought: prose(&mut rng),
        text: prose(&mut rng),
        calls: (0..rng.usize(..4)).map(|_| arguments(&mut rng)).collect(),
        is_cut_off: rng.u8(..5) == 0,
        rng,
    };
    let (whole, events) = match dialect {
        Dialect::OpenAiResponses => script.responses(),
        Dialect::Anthropic => script.anthropic(),
        Dialect::Gemini => script.gemini(),
        Dialect::Bedrock => script.bedrock(),
        _ => script.chat(),
    };
    let events: Vec<_> = events.iter().map(|event| script.write(event)).collect();
    let mut stream = frame(dialect, &events);
    if dialect != Dialect::Bedrock && script.rng.bool() {
        let text = String::from_utf8(stream).unwrap();
        stream = text.replace('\n', "\r\n").into();
    }
    Recording {
        whole: script.write(&whole),
        stream,
        calls: script.calls,
        is_cut_off: script.is_cut_off,
    }
}

/// Events as a response's body. Each of Bedrock's is an object whose one key is the event's name.
pub fn frame(dialect: Dialect, events: &[impl ToString]) -> Vec<u8> {
    let mut body = Vec::new();
    for text in events.iter().map(ToString::to_string) {
        let event: Value = serde_json::from_str(&text).unwrap();
        if dialect == Dialect::Bedrock {
            let (name, payload) = event.as_object().unwrap().iter().next().unwrap();
            let headers = match name.ends_with("Exception") {
                true => [(":message-type", "exception"), (":exception-type", name)],
                false => [(":message-type", "event"), (":event-type", name)],
            };
            let headers = headers.map(|(name, value)| {
                Header::new(name, HeaderValue::String(value.to_owned().into()))
            });
            let message = Message::new_from_parts(headers.into(), payload.to_string());
            write_message_to(&message, &mut body).unwrap();
        } else {
            let name = event["type"]
                .as_str()
                .map(|name| format!("event: {name}\n"));
            body.extend(format!("{}data: {text}\n\n", name.unwrap_or_default()).bytes());
        }
    }
    if dialect == Dialect::OpenAi {
        body.extend(b"data: [DONE]\n\n");
    }
    body
}

/// Stands for a call's arguments as an object, since a `Value` would round them.
fn placeholder(call: usize) -> String {
    format!("ARGUMENTS {call}")
}

fn with(mut object: Value, more: Value) -> Value {
    for (key, value) in more.as_object().unwrap() {
        object[key] = value.clone();
    }
    object
}

impl Script {
    fn write(&self, json: &Value) -> String {
        let calls = self.calls.iter().enumerate();
        calls.fold(json.to_string(), |text, (call, arguments)| {
            text.replace(&json!(placeholder(call)).to_string(), arguments)
        })
    }

    /// One event for each of the random pieces of `text`.
    fn pieces(&self, text: &str, event: impl Fn(String) -> Value) -> Vec<Value> {
        let mut rng = Rng::with_seed(self.rng.get_seed() ^ text.len() as u64);
        let mut characters = text.chars();
        let pieces =
            std::iter::repeat_with(|| characters.by_ref().take(rng.usize(1..12)).collect());
        let pieces = pieces.take_while(|piece: &String| !piece.is_empty());
        pieces.map(event).collect()
    }

    fn stop(&self, cut_off: &'static str, calls: &'static str, done: &'static str) -> &'static str {
        match (self.is_cut_off, self.calls.is_empty()) {
            (true, _) => cut_off,
            (_, false) => calls,
            _ => done,
        }
    }

    fn chat(&self) -> (Value, Vec<Value>) {
        let head = json!({ "id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": "m" });
        let chunk = |delta: Value, reason: Value| {
            let choice = json!({ "index": 0, "delta": delta, "finish_reason": reason });
            with(head.clone(), json!({ "choices": [choice] }))
        };
        let delta = |delta| chunk(delta, Value::Null);
        let mut message = json!({ "role": "assistant", "content": self.text });
        let mut events = vec![delta(
            json!({ "role": "assistant", "content": "", "refusal": null }),
        )];
        events.extend(self.pieces(&self.text, |text| delta(json!({ "content": text }))));
        let mut calls = Vec::new();
        for (index, arguments) in self.calls.iter().enumerate() {
            let call = |arguments: &str| json!({ "id": format!("c{index}"), "type": "function", "function": { "name": "verbatim", "arguments": arguments } });
            let piece =
                |call| delta(json!({ "tool_calls": [with(call, json!({ "index": index }))] }));
            events.push(piece(call("")));
            events.extend(self.pieces(arguments, |text| {
                piece(json!({ "function": { "arguments": text } }))
            }));
            calls.push(call(arguments));
            message["tool_calls"] = json!(calls);
        }
        let reason = self.stop("length", "tool_calls", "stop");
        events.push(chunk(json!({}), reason.into()));
        let usage = json!({ "prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2 });
        events.push(with(head.clone(), json!({ "choices": [], "usage": usage })));
        let choice = json!({ "index": 0, "message": message, "finish_reason": reason });
        (json!({ "choices": [choice] }), events)
    }

    fn responses(&self) -> (Value, Vec<Value>) {
        let response = |status: &str, output: &[Value]| {
            json!({
                "id": "resp_1", "object": "response", "created_at": 1, "model": "m", "status": status, "error": null,
                "output": output, "parallel_tool_calls": true, "tool_choice": "auto", "tools": [],
            })
        };
        let part = |text: &str| json!({ "type": "output_text", "text": text, "annotations": [] });
        let message = |id: &str, phase: &str, text: &str| json!({ "type": "message", "id": id, "role": "assistant", "status": "completed", "phase": phase, "content": [part(text)] });
        let mut items = vec![
            json!({ "type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "SIGNED" }),
            message("msg_1", "commentary", &self.thought),
            message("msg_2", "final_answer", &self.text),
        ];
        items.extend(self.calls.iter().enumerate().map(|(index, arguments)| {
            json!({ "type": "function_call", "id": format!("fc_{index}"), "call_id": format!("c{index}"), "name": "verbatim", "arguments": arguments, "status": "completed" })
        }));
        let mut events =
            vec![json!({ "type": "response.created", "response": response("in_progress", &[]) })];
        for (index, item) in items.iter().enumerate() {
            let event = |kind: &str, more| {
                with(
                    json!({ "type": format!("response.{kind}"), "output_index": index }),
                    more,
                )
            };
            let added = |empty| {
                event(
                    "output_item.added",
                    json!({ "item": with(item.clone(), empty) }),
                )
            };
            if let Some(arguments) = item["arguments"].as_str() {
                events.push(added(json!({ "arguments": "", "status": "in_progress" })));
                events.extend(self.pieces(arguments, |text| {
                    event(
                        "function_call_arguments.delta",
                        json!({ "item_id": item["id"], "delta": text }),
                    )
                }));
            } else if let Some(text) = item["content"][0]["text"].as_str() {
                events.push(added(json!({ "content": [], "status": "in_progress" })));
                events.push(event(
                    "content_part.added",
                    json!({ "item_id": item["id"], "content_index": 0, "part": part("") }),
                ));
                events.extend(self.pieces(text, |text| event("output_text.delta", json!({ "item_id": item["id"], "content_index": 0, "delta": text, "logprobs": [] }))));
            } else {
                events.push(added(json!({ "encrypted_content": null })));
            }
            events.push(event("output_item.done", json!({ "item": item })));
        }
        let status = self.stop("incomplete", "completed", "completed");
        let whole = response(status, &items);
        events.push(json!({ "type": format!("response.{status}"), "response": whole }));
        for (number, event) in events.iter_mut().enumerate() {
            event["sequence_number"] = number.into();
        }
        (whole, events)
    }

    fn anthropic(&self) -> (Value, Vec<Value>) {
        let start = |index: usize, block| json!({ "type": "content_block_start", "index": index, "content_block": block });
        let delta = |index: usize, kind: &str, key: &str, text: String| json!({ "type": "content_block_delta", "index": index, "delta": { "type": kind, key: text } });
        let stop = |index: usize| json!({ "type": "content_block_stop", "index": index });
        let message = json!({
            "id": "msg_1", "type": "message", "role": "assistant", "model": "m", "content": [],
            "stop_reason": null, "stop_sequence": null, "usage": { "input_tokens": 1, "output_tokens": 1 },
        });
        let mut content = vec![
            json!({ "type": "thinking", "thinking": self.thought, "signature": "SIGNED" }),
            json!({ "type": "text", "text": self.text }),
        ];
        let mut events = vec![
            json!({ "type": "message_start", "message": message }),
            start(
                0,
                json!({ "type": "thinking", "thinking": "", "signature": "" }),
            ),
            json!({ "type": "ping" }),
        ];
        events.extend(self.pieces(&self.thought, |text| {
            delta(0, "thinking_delta", "thinking", text)
        }));
        events.push(delta(0, "signature_delta", "signature", "SIGNED".into()));
        events.extend([stop(0), start(1, json!({ "type": "text", "text": "" }))]);
        events.extend(self.pieces(&self.text, |text| delta(1, "text_delta", "text", text)));
        events.push(stop(1));
        for (call, arguments) in self.calls.iter().enumerate() {
            let block = |input| json!({ "type": "tool_use", "id": format!("c{call}"), "name": "verbatim", "input": input });
            let piece = |text| delta(call + 2, "input_json_delta", "partial_json", text);
            events.extend([start(call + 2, block(json!({}))), piece(String::new())]);
            if arguments != "{}" {
                events.extend(self.pieces(arguments, piece));
            }
            events.push(stop(call + 2));
            content.push(block(placeholder(call).into()));
        }
        let reason = self.stop("max_tokens", "tool_use", "end_turn");
        events.push(json!({ "type": "message_delta", "delta": { "stop_reason": reason, "stop_sequence": null }, "usage": { "output_tokens": 9 } }));
        events.push(json!({ "type": "message_stop" }));
        let whole = with(
            message,
            json!({ "content": content, "stop_reason": reason }),
        );
        (whole, events)
    }

    fn gemini(&self) -> (Value, Vec<Value>) {
        let response = |parts: &[Value]| json!({ "candidates": [{ "index": 0, "content": { "role": "model", "parts": parts } }] });
        let thought = |text: String| json!({ "text": text, "thought": true });
        let mut parts = vec![thought(self.thought.clone()), json!({ "text": self.text })];
        let mut events = self.pieces(&self.thought, |text| response(&[thought(text)]));
        events.extend(self.pieces(&self.text, |text| response(&[json!({ "text": text })])));
        for call in 0..self.calls.len() {
            let mut part =
                json!({ "functionCall": { "name": "verbatim", "args": placeholder(call) } });
            if call == 0 {
                part["thoughtSignature"] = "U0lHTkVE".into();
            }
            events.push(response(std::slice::from_ref(&part)));
            parts.push(part);
        }
        let ended = |mut response: Value| {
            response["candidates"][0]["finishReason"] =
                self.stop("MAX_TOKENS", "STOP", "STOP").into();
            response
        };
        events.push(ended(response(&[json!({ "text": "" })])));
        (ended(response(&parts)), events)
    }

    fn bedrock(&self) -> (Value, Vec<Value>) {
        let delta = |index: usize, delta| json!({ "contentBlockDelta": { "contentBlockIndex": index, "delta": delta, "p": "abc" } });
        let stop = |index: usize| json!({ "contentBlockStop": { "contentBlockIndex": index } });
        let mut content = vec![
            json!({ "reasoningContent": { "reasoningText": { "text": self.thought, "signature": "SIGNED" } } }),
            json!({ "text": self.text }),
        ];
        let mut events = vec![json!({ "messageStart": { "role": "assistant" } })];
        events.extend(self.pieces(&self.thought, |text| {
            delta(0, json!({ "reasoningContent": { "text": text } }))
        }));
        events.push(delta(
            0,
            json!({ "reasoningContent": { "signature": "SIGNED" } }),
        ));
        events.push(stop(0));
        events.extend(self.pieces(&self.text, |text| delta(1, json!({ "text": text }))));
        events.push(stop(1));
        for (call, arguments) in self.calls.iter().enumerate() {
            let head = json!({ "toolUseId": format!("c{call}"), "name": "verbatim" });
            events.push(json!({ "contentBlockStart": { "contentBlockIndex": call + 2, "start": { "toolUse": head } } }));
            if arguments != "{}" {
                events.extend(self.pieces(arguments, |text| {
                    delta(call + 2, json!({ "toolUse": { "input": text } }))
                }));
            }
            events.push(stop(call + 2));
            content.push(json!({ "toolUse": with(head, json!({ "input": placeholder(call) })) }));
        }
        let reason = self.stop("max_tokens", "tool_use", "end_turn");
        events.push(json!({ "messageStop": { "stopReason": reason } }));
        let message = json!({ "role": "assistant", "content": content });
        (
            json!({ "output": { "message": message }, "stopReason": reason }),
            events,
        )
    }
}
