//! Search over 1,000 tools, and each dialect's export, turn and stream.

use aws_smithy_eventstream::frame::write_message_to;
use aws_smithy_types::event_stream::{Header, HeaderValue, Message};
use benches::{duration, time};
use serde_json::{Value, json};
use tokio::runtime::Runtime;
use tool_runtime::providers::{Dialect, Toolbox};
use tool_runtime::{Definition, Registry, Tool, ToolError};

const VERBS: [&str; 10] = [
    "get", "list", "create", "update", "delete", "search", "send", "book", "check", "convert",
];
const AREAS: [&str; 10] = [
    "customer", "travel", "billing", "music", "weather", "project", "server", "health", "market",
    "home",
];
const THINGS: [&str; 10] = [
    "account", "report", "order", "message", "event", "file", "alert", "price", "task", "location",
];

const QUERIES: [(&str, &str); 3] = [
    ("a few words", "find travel prices"),
    (
        "a long request",
        "Could you please look up the latest billing report for my customer in Lisbon, check whether \
         the order from last Tuesday was paid, and then send a short message with the total price?",
    ),
    (
        "misspelt words",
        "serch custmer acounts and mesages by locaton",
    ),
];

/// Few words shared by many tools make long lists of matches, which is the slow case for search.
fn tool(number: usize) -> Tool {
    let (verb, area, thing) = (
        VERBS[number % 10],
        AREAS[number / 10 % 10],
        THINGS[number / 100],
    );
    let own_word: String = [number % 26, number / 26 % 26, number / 676]
        .map(|n| char::from(b'a' + n as u8))
        .iter()
        .collect();
    let description = format!(
        "Lets the user {verb} a {area} {thing} in the se{own_word}ex service, and returns its latest details."
    );
    let schema = json!({
        "type": "object",
        "properties": {
            "id": { "type": "string", "maxLength": 40, "description": format!("The {thing}'s identifier.") },
            "limit": { "type": "integer", "minimum": 1, "maximum": 100, "description": "The most results to show." },
            "order": { "type": "string", "enum": ["newest", "oldest"] },
        },
        "required": ["id", "order"],
        "additionalProperties": false,
    });
    let definition =
        Definition::new(format!("{verb}_{area}_{thing}"), description).with_input_schema(schema);
    Tool::from_fn(definition, |arguments: Value| async {
        Ok::<_, ToolError>(arguments)
    })
    .unwrap()
}

/// A response with one call.
fn response(dialect: Dialect) -> Value {
    let (name, input) = (
        "get_customer_account",
        json!({ "id": "a-1", "limit": 5, "order": "newest" }),
    );
    match dialect {
        Dialect::OpenAiResponses | Dialect::OpenAiResponsesStrict => {
            json!({ "output": [{ "type": "function_call", "call_id": "c", "name": name, "arguments": input.to_string() }] })
        }
        Dialect::Anthropic | Dialect::AnthropicStrict => {
            json!({ "content": [{ "type": "tool_use", "id": "c", "name": name, "input": input }] })
        }
        Dialect::Gemini => {
            json!({ "parts": [{ "functionCall": { "name": name, "args": input } }] })
        }
        Dialect::Bedrock => {
            json!({ "content": [{ "toolUse": { "toolUseId": "c", "name": name, "input": input } }] })
        }
        _ => {
            let function = json!({ "name": name, "arguments": input.to_string() });
            json!({ "role": "assistant", "tool_calls": [{ "id": "c", "function": function }] })
        }
    }
}

/// The events of one call to `measure`, whose text is `length` bytes and comes ten bytes at a time.
fn events(dialect: Dialect, length: usize) -> Vec<Value> {
    let text = "a".repeat(length);
    let arguments = json!({ "text": text }).to_string();
    let around = |first: Value, whole: &str, piece: fn(&str) -> Value, last: Vec<Value>| {
        let pieces = whole.as_bytes().chunks(10);
        let pieces = pieces.map(|bytes| piece(str::from_utf8(bytes).unwrap()));
        [first].into_iter().chain(pieces).chain(last).collect()
    };
    match dialect {
        Dialect::OpenAiResponses => {
            let item = |arguments: &str| json!({ "type": "function_call", "call_id": "c", "name": "measure", "arguments": arguments });
            around(
                json!({ "type": "response.output_item.added", "output_index": 0, "item": item("") }),
                &arguments,
                |piece| json!({ "type": "response.function_call_arguments.delta", "output_index": 0, "delta": piece }),
                vec![
                    json!({ "type": "response.output_item.done", "output_index": 0, "item": item(&arguments) }),
                    json!({ "type": "response.completed", "response": { "output": [item(&arguments)] } }),
                ],
            )
        }
        Dialect::Anthropic => around(
            json!({ "type": "content_block_start", "index": 0, "content_block": { "type": "tool_use", "id": "c", "name": "measure", "input": {} } }),
            &arguments,
            |piece| json!({ "type": "content_block_delta", "index": 0, "delta": { "type": "input_json_delta", "partial_json": piece } }),
            vec![
                json!({ "type": "message_delta", "delta": { "stop_reason": "tool_use" } }),
                json!({ "type": "message_stop" }),
            ],
        ),
        Dialect::Gemini => {
            fn event(call: Value) -> Value {
                json!({ "candidates": [{ "content": { "parts": [{ "functionCall": call }] } }] })
            }
            around(
                event(json!({ "name": "measure", "willContinue": true })),
                &text,
                |piece| {
                    event(
                        json!({ "partialArgs": [{ "jsonPath": "$.text", "stringValue": piece }], "willContinue": true }),
                    )
                },
                vec![
                    event(json!({})),
                    json!({ "candidates": [{ "finishReason": "STOP" }] }),
                ],
            )
        }
        Dialect::Bedrock => around(
            json!({ "contentBlockStart": { "contentBlockIndex": 0, "start": { "toolUse": { "toolUseId": "c", "name": "measure" } } } }),
            &arguments,
            |piece| json!({ "contentBlockDelta": { "contentBlockIndex": 0, "delta": { "toolUse": { "input": piece } } } }),
            vec![json!({ "messageStop": { "stopReason": "tool_use" } })],
        ),
        _ => around(
            json!({ "choices": [{ "delta": { "tool_calls": [{ "index": 0, "id": "c", "function": { "name": "measure" } }] } }] }),
            &arguments,
            |piece| json!({ "choices": [{ "delta": { "tool_calls": [{ "index": 0, "function": { "arguments": piece } }] } }] }),
            vec![json!({ "choices": [{ "finish_reason": "tool_calls" }] })],
        ),
    }
}

fn body(dialect: Dialect, events: &[Value]) -> Vec<u8> {
    let mut body = Vec::new();
    for event in events {
        if dialect == Dialect::Bedrock {
            let (name, payload) = event.as_object().unwrap().iter().next().unwrap();
            let header = Header::new(":event-type", HeaderValue::String(name.clone().into()));
            let message = Message::new_from_parts(vec![header], payload.to_string());
            write_message_to(&message, &mut body).unwrap();
        } else {
            body.extend(format!("data: {event}\n\n").bytes());
        }
    }
    if dialect == Dialect::OpenAi {
        body.extend(b"data: [DONE]\n\n");
    }
    body
}

fn streams(runtime: &Runtime) {
    let definition = Definition::new("measure", "Measures a text.")
        .with_input_schema(json!({ "type": "object" }));
    let measure = Tool::from_fn(definition, |arguments: Value| async move {
        Ok::<_, ToolError>(arguments["text"].as_str().map(str::len))
    });
    let registry = Registry::builder().register(measure.unwrap());
    let registry = registry.build().unwrap();

    println!(
        "\nArguments streamed in 10-byte pieces, and read in 10-byte chunks; linear is 10 times"
    );
    println!(
        "{:<24} {:>10} {:>10} {:>8}",
        "Dialect", "100 KB", "1 MB", "times"
    );
    for dialect in [
        Dialect::OpenAi,
        Dialect::OpenAiResponses,
        Dialect::Anthropic,
        Dialect::Gemini,
        Dialect::Bedrock,
    ] {
        let toolbox = Toolbox::new(&registry, dialect);
        let [small, large] = [100_000, 1_000_000].map(|length| {
            let body = body(dialect, &events(dialect, length));
            let read = || {
                let mut stream = toolbox.stream();
                for chunk in body.chunks(10) {
                    stream.push(chunk).unwrap();
                }
                runtime.block_on(stream.finish()).unwrap()
            };
            let turn = read();
            assert_eq!(
                turn.calls()[0].result().unwrap().to_text(),
                length.to_string()
            );
            time(read)
        });
        println!(
            "{dialect:<24} {:>10} {:>10} {:>8.1}   {}",
            duration(small),
            duration(large),
            large / small,
            if large < 15.0 * small {
                "met"
            } else {
                "MISSED"
            }
        );
    }
}

fn main() {
    let tools: Vec<_> = (0..1_000).map(tool).collect();
    let build = |tools: &[Tool]| {
        Registry::builder()
            .register_many(tools.to_vec())
            .build()
            .unwrap()
    };
    let registry = build(&tools);

    println!("Search over 1,000 tools; it must take under 1 ms");
    for (kind, query) in QUERIES {
        assert_eq!(registry.search(query, 5).len(), 5);
        let taken = time(|| registry.search(query, 5));
        println!(
            "{kind:<36} {:>10}   {}",
            duration(taken),
            if taken < 1e6 { "met" } else { "MISSED" }
        );
    }
    let first = time(|| build(&tools).search(QUERIES[0].1, 5));
    println!(
        "{:<36} {:>10}",
        "building a registry and its index",
        duration(first)
    );

    println!(
        "\n{:<24} {:>16} {:>16}",
        "Dialect", "export 20 tools", "turn of 1 call"
    );
    let registry = build(&tools[..20]);
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()
        .unwrap();
    for &dialect in Dialect::ALL {
        let (toolbox, response) = (
            Toolbox::new(&registry, dialect),
            response(dialect).to_string(),
        );
        let run = || runtime.block_on(toolbox.run(&response)).unwrap();
        assert!(run().calls()[0].result().is_ok());
        let (export, turn) = (
            time(|| dialect.declare(&registry).unwrap()),
            time(|| run().messages()),
        );
        println!(
            "{dialect:<24} {:>16} {:>16}",
            duration(export),
            duration(turn)
        );
    }
    streams(&runtime);
}
