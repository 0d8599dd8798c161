//! Any bytes as a streamed response. A JSON array is also framed as events, which gets past the framing.

#![no_main]

use aws_smithy_eventstream::frame::write_message_to;
use aws_smithy_types::event_stream::{Header, HeaderValue, Message};
use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use serde_json::Value;
use tool_runtime::providers::{Dialect, Toolbox};
use tool_runtime_fuzz::{REGISTRY, assert_json_line, block_on, mutate_json};

fuzz_target!(|data: &[u8]| {
    let events = serde_json::from_slice::<Vec<Value>>(data).ok();
    for dialect in [
        Dialect::OpenAi,
        Dialect::OpenAiResponses,
        Dialect::Anthropic,
        Dialect::Gemini,
        Dialect::Bedrock,
    ] {
        let toolbox = Toolbox::new(&REGISTRY, dialect);
        let framed = events.as_ref().map(|events| frame(dialect, events));
        for body in framed.as_deref().into_iter().chain([data]) {
            let whole = read(&toolbox, body, usize::MAX);
            assert_eq!(whole, read(&toolbox, body, 1 + data.len() % 13));
        }
    }
});

/// Each of Bedrock's events is an object whose key is the event's name.
fn frame(dialect: Dialect, events: &[Value]) -> Vec<u8> {
    let mut body = Vec::new();
    for event in events {
        if dialect != Dialect::Bedrock {
            body.extend(format!("data: {event}\n\n").bytes());
            continue;
        }
        for (name, payload) in event.as_object().into_iter().flatten() {
            let header = Header::new(":event-type", HeaderValue::String(name.clone().into()));
            let message = Message::new_from_parts(vec![header], payload.to_string());
            // A name can be too long for a header.
            write_message_to(&message, &mut body).ok();
        }
    }
    if dialect == Dialect::OpenAi {
        body.extend(b"data: [DONE]\n\n");
    }
    body
}

/// The text as it came, then the turn's messages.
fn read(toolbox: &Toolbox, body: &[u8], chunk_size: usize) -> Option<Vec<String>> {
    let (mut stream, mut text) = (toolbox.stream(), String::new());
    for chunk in body.chunks(chunk_size) {
        text += &stream.push(chunk).ok()?;
    }
    let turn = block_on(stream.finish()).ok()?;
    let has_run = turn.calls().iter().any(|call| call.result().is_ok());
    assert!(!(has_run && turn.is_cut_off()), "a cut-off call ran");
    let mut seen = vec![text];
    for message in turn.messages() {
        seen.push(message.to_string());
        assert_json_line(&message.to_string());
    }
    Some(seen)
}

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate_json(data, size, max_size, seed)
});
