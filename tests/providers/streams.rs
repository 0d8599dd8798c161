//! Streamed responses.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use fastrand::Rng;
use serde_json::{Value, json};
use tool_runtime::providers::{Dialect, ProviderError, Toolbox, Turn};
use tool_runtime::{ErrorKind, Registry, Tool, ToolError};

use crate::recordings::{SHAPES, frame, record};
use crate::turns::{open, outcomes, registry};

/// The text that came on the way, and the turn.
async fn read<'a>(
    toolbox: &Toolbox,
    chunks: impl IntoIterator<Item = &'a [u8]>,
) -> Result<(String, Turn), ProviderError> {
    let (mut stream, mut text) = (toolbox.stream(), String::new());
    for chunk in chunks {
        text += &stream.push(chunk)?;
    }
    Ok((text, stream.finish().await?))
}

async fn read_body(dialect: Dialect, body: &[u8]) -> Result<Turn, ProviderError> {
    let toolbox = Toolbox::new(&registry(), dialect);
    Ok(read(&toolbox, body.chunks(7)).await?.1)
}

async fn read_events(dialect: Dialect, events: &[Value]) -> Result<Turn, ProviderError> {
    read_body(dialect, &frame(dialect, events)).await
}

fn split<'a>(mut body: &'a [u8], rng: &mut Rng) -> Vec<&'a [u8]> {
    let longest = [1, 3, 40, 2_000][rng.usize(..4)];
    let mut chunks = Vec::new();
    while !body.is_empty() {
        chunks.extend(body.split_off(..rng.usize(..=longest).min(body.len())));
    }
    chunks
}

/// A toolbox whose `verbatim` counts its runs.
fn counting(dialect: Dialect) -> (Toolbox, Arc<AtomicUsize>) {
    let runs = Arc::new(AtomicUsize::new(0));
    let counter = runs.clone();
    let tool = Tool::from_fn(open("verbatim"), move |_: serde::de::IgnoredAny| {
        let count = counter.fetch_add(1, Ordering::Relaxed);
        async move { Ok::<_, ToolError>(count) }
    });
    let registry = Registry::builder().register(tool.unwrap()).build().unwrap();
    (Toolbox::new(&registry, dialect), runs)
}

#[tokio::test]
async fn a_stream_split_anywhere_gives_the_turn_of_the_whole_response() {
    // The interoperability suite gives what is saved here to the providers' own SDKs.
    let saved = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("streams");
    for dialect in SHAPES {
        let (toolbox, saved) = (
            Toolbox::new(&registry(), dialect),
            saved.join(dialect.name()),
        );
        std::fs::create_dir_all(&saved).unwrap();
        for seed in 0..60 {
            let recording = record(dialect, seed);
            let whole = toolbox.run(&recording.whole).await.unwrap();
            let chunks = split(&recording.stream, &mut Rng::with_seed(seed));
            let (text, streamed) = read(&toolbox, chunks).await.unwrap();
            let summary = |turn: &Turn| {
                let stop = (turn.is_final(), turn.is_cut_off(), turn.stop_reason());
                json!([stop, turn.text(), turn.messages()])
            };
            assert_eq!(summary(&streamed), summary(&whole), "{dialect} {seed}");
            assert_eq!(text, whole.text(), "{dialect} {seed}");
            let expected = recording
                .calls
                .iter()
                .map(|call| match recording.is_cut_off {
                    true => Err(ErrorKind::InvalidArguments),
                    false => Ok(call.clone()),
                });
            assert_eq!(
                outcomes(&streamed),
                expected.collect::<Vec<_>>(),
                "{dialect} {seed}"
            );

            let request = toolbox.request(&json!({}), &streamed.messages()).unwrap();
            std::fs::write(saved.join(format!("{seed}.stream")), recording.stream).unwrap();
            std::fs::write(saved.join(format!("{seed}.json")), request).unwrap();
        }
    }
}

#[tokio::test]
async fn nothing_runs_from_a_stream_that_is_cut_at_any_byte() {
    for dialect in SHAPES {
        let mut recordings = (0..).map(|seed| record(dialect, seed));
        let recording = recordings.find(|it| it.calls.len() == 1 && !it.is_cut_off);
        let body = recording.unwrap().stream;
        let body = match dialect {
            Dialect::Bedrock => &body,
            _ => body.trim_ascii_end(),
        };
        let (toolbox, runs) = counting(dialect);
        // Every byte near the end, where the call is already whole.
        for end in (0..body.len()).filter(|end| end % 37 == 0 || body.len() - end < 400) {
            let result = read(&toolbox, [&body[..end]]).await;
            assert!(
                matches!(result, Err(ProviderError::Interrupted)),
                "{dialect} {end}: {result:?}"
            );
        }
        assert_eq!(runs.load(Ordering::Relaxed), 0);
        read(&toolbox, [body]).await.unwrap();
        assert_eq!(runs.load(Ordering::Relaxed), 1);
    }
}

#[tokio::test]
async fn an_error_in_a_stream_is_final_whatever_follows() {
    let error = json!({ "message": "Overloaded" });
    let errors = [
        (Dialect::OpenAi, json!({ "error": error })),
        (
            Dialect::OpenAi,
            json!({ "choices": [{ "error": error, "finish_reason": "error" }] }),
        ),
        (
            Dialect::OpenAiResponses,
            json!({ "type": "error", "message": "Overloaded" }),
        ),
        (
            Dialect::Anthropic,
            json!({ "type": "error", "error": error }),
        ),
        (Dialect::Gemini, json!({ "error": error })),
        (Dialect::Bedrock, json!({ "throttlingException": error })),
    ];
    let is_refused = |error| matches!(error, ProviderError::Refused(said) if said == "Overloaded");
    for (dialect, error) in errors {
        let mut stream = counting(dialect).0.stream();
        assert!(is_refused(
            stream.push(&frame(dialect, &[error])).unwrap_err()
        ));
        assert!(is_refused(
            stream.push(&record(dialect, 1).stream).unwrap_err()
        ));
        assert!(is_refused(stream.finish().await.unwrap_err()));
    }
    let failed = json!({ "type": "response.failed", "response": { "error": error, "output": [] } });
    assert!(is_refused(
        read_events(Dialect::OpenAiResponses, &[failed])
            .await
            .unwrap_err()
    ));
}

#[tokio::test]
async fn a_body_that_is_no_stream_is_read_whole() {
    for dialect in SHAPES {
        let recording = record(dialect, 2);
        let turn = read_body(dialect, recording.whole.as_bytes())
            .await
            .unwrap();
        assert_eq!(turn.calls().len(), recording.calls.len());
        for body in [
            r#" {"error":{"message":"No"}}"#,
            r#"[{"error":{"message":"No"}}]"#,
        ] {
            let error = read_body(dialect, body.as_bytes()).await.unwrap_err();
            assert!(matches!(error, ProviderError::Refused(said) if said == "No"));
        }
        let error = read_body(dialect, b"<html>").await.unwrap_err();
        assert!(matches!(error, ProviderError::InvalidResponse { .. }));
    }
}

#[tokio::test]
async fn a_damaged_event_fails_the_stream() {
    for dialect in SHAPES {
        let mut body = record(dialect, 3).stream;
        let brace = body.iter().position(|&byte| byte == b'{').unwrap();
        body[brace] = b'!';
        let error = read_body(dialect, &body).await.unwrap_err();
        assert!(
            matches!(error, ProviderError::InvalidResponse { .. }),
            "{dialect}: {error}"
        );
    }
}

async fn read_chat(deltas: impl IntoIterator<Item = Value>) -> Turn {
    let chunk = |delta| json!({ "choices": [{ "delta": delta, "finish_reason": "" }] });
    let end = json!({ "choices": [{ "finish_reason": "stop" }] });
    let events: Vec<_> = deltas.into_iter().map(chunk).chain([end]).collect();
    read_events(Dialect::OpenAi, &events).await.unwrap()
}

#[tokio::test]
async fn compatible_servers_pieces_reach_the_right_calls() {
    const NAME: &str = "verbatim";
    const NONE: i32 = -1;
    let (a, b, start) = (r#"{"n":"}"}"#, r#"{"n":"{"}"#, r#"{"n":""#);
    let (end_a, end_b) = (&a[start.len()..], &b[start.len()..]);
    /// An index, an id, a name and arguments.
    type Piece<'a> = (i32, &'a str, &'a str, &'a str);
    #[rustfmt::skip]
    let quirks: [(&str, &[Piece]); 13] = [
        ("no index", &[(NONE, "x", NAME, start), (NONE, "", "", end_a), (NONE, "y", NAME, b)]),
        ("skipped indexes", &[(1, "x", NAME, a), (9_999_999, "y", NAME, b)]),
        ("one index", &[(0, "x", NAME, a), (0, "y", NAME, start), (0, "", "", end_b)]),
        ("one id", &[(0, "x", NAME, a), (1, "x", NAME, start), (1, "x", "", end_b)]),
        ("neither", &[(NONE, "", NAME, a), (NONE, "", NAME, b)]),
        ("interleaved", &[(0, "x", NAME, start), (1, "y", NAME, start), (0, "", "", end_a), (1, "", "", end_b)]),
        ("interleaved by id", &[(NONE, "x", NAME, ""), (NONE, "y", NAME, ""), (NONE, "x", "", a), (NONE, "y", "", b)]),
        ("late names", &[(0, "x", "", start), (0, "", NAME, end_a), (1, "y", "", b), (1, "", NAME, "")]),
        ("repeated names", &[(0, "x", NAME, a), (1, "y", NAME, start), (1, "y", NAME, end_b), (1, "y", NAME, "")]),
        ("a name in pieces", &[(0, "x", "verb", ""), (0, "", "atim", a), (1, "y", NAME, b)]),
        ("an id for each piece", &[(0, "w", NAME, start), (0, "x", "", end_a), (1, "y", NAME, b)]),
        ("an index for each piece", &[(0, "x", NAME, start), (1, "", "", end_a), (2, "y", NAME, b)]),
        ("restated", &[(0, "x", NAME, "{}"), (0, "", "", a), (1, "y", NAME, b), (1, "y", NAME, b)]),
    ];
    for (quirk, pieces) in quirks {
        let turn = read_chat(pieces.iter().map(|&(index, id, name, arguments)| {
            let function = json!({ "name": name, "arguments": arguments });
            let index = (index != NONE).then_some(index);
            json!({ "tool_calls": [{ "index": index, "id": id, "function": function }] })
        }));
        assert_eq!(
            outcomes(&turn.await),
            [Ok(a.into()), Ok(b.into())],
            "{quirk}"
        );
    }
}

#[tokio::test]
async fn compatible_servers_reasoning_and_signatures_go_back() {
    let detail = |more: &str| json!([{ "type": "reasoning.text", "text": more, "index": 0 }]);
    let signature = json!({ "google": { "thought_signature": "SIGNED" } });
    let call = json!({ "id": "x", "type": "function", "function": { "name": "echo", "arguments": "{}" }, "extra_content": signature });
    let turn = read_chat([
        json!({ "reasoning_content": "Hm", "reasoning_details": detail("Hm") }),
        json!({ "reasoning_content": "m.", "reasoning_details": detail("m.") }),
        json!({ "reasoning_content": null, "tool_calls": [call] }),
    ]);
    let expected = json!({
        "role": "assistant", "content": null, "tool_calls": [call],
        "reasoning_content": "Hmm.", "reasoning_details": detail("Hmm."),
    });
    assert_eq!(json!(turn.await.messages())[0], expected);
}

#[tokio::test]
async fn responses_items_are_kept_when_the_last_event_leaves_them_out() {
    let event = |kind: &str, id: &str, arguments: &str| {
        let item = json!({ "type": "function_call", "id": id, "call_id": "c", "name": "echo", "arguments": arguments });
        json!({ "type": format!("response.output_item.{kind}"), "output_index": 0, "item": item })
    };
    let end = json!({ "type": "response.completed", "response": { "output": [] } });
    let events = [
        event("added", "a", ""),
        event("done", "b", r#"{"n":1}"#),
        end.clone(),
    ];
    let turn = read_events(Dialect::OpenAiResponses, &events)
        .await
        .unwrap();
    assert_eq!(outcomes(&turn), [Ok(r#"{"n":1}"#.into())]);
    let never_done = [event("added", "a", ""), end];
    let turn = read_events(Dialect::OpenAiResponses, &never_done)
        .await
        .unwrap();
    assert_eq!(outcomes(&turn), [Err(ErrorKind::InvalidArguments)]);
}

#[tokio::test]
async fn anthropics_calls_can_come_filled_in_withdrawn_or_invalid() {
    let call =
        |id: &str, input| json!({ "type": "tool_use", "id": id, "name": "echo", "input": input });
    let start = |id| json!({ "type": "content_block_start", "index": 1, "content_block": call(id, json!({})) });
    let events = [
        json!({ "type": "message_start", "message": { "content": [call("filled", json!({ "n": 1 }))] } }),
        start("withdrawn"),
        json!({ "type": "content_block_stop", "index": 1, "incomplete": true }),
        start("invalid"),
        json!({ "type": "content_block_delta", "index": 1, "delta": { "type": "input_json_delta", "partial_json": r#"{"n":1"# } }),
        json!({ "type": "message_delta", "delta": { "stop_reason": "tool_use" } }),
        json!({ "type": "message_stop" }),
    ];
    let turn = read_events(Dialect::Anthropic, &events).await.unwrap();
    assert_eq!(
        outcomes(&turn),
        [Ok(r#"{"n":1}"#.into()), Err(ErrorKind::InvalidArguments)]
    );
    assert_eq!(
        json!(turn.messages())[0]["content"],
        json!([
            call("filled", json!({ "n": 1 })),
            call("invalid", json!({}))
        ])
    );
}

#[tokio::test]
async fn vertexs_partial_arguments_are_put_together() {
    let event =
        |call| json!({ "candidates": [{ "content": { "parts": [{ "functionCall": call }] } }] });
    let pieces = |pieces| event(json!({ "partialArgs": pieces, "willContinue": true }));
    let mut events = vec![
        event(json!({ "name": "verbatim", "willContinue": true })),
        pieces(json!([{ "jsonPath": "$.to", "stringValue": "Kö", "willContinue": true }])),
        pieces(json!([
            { "jsonPath": "$.to", "stringValue": "ln" },
            { "jsonPath": "$.rows[0].n", "numberValue": 1.5 },
            { "jsonPath": "$.rows[1]['it\\'s.\"]']", "boolValue": false },
            { "jsonPath": "$.none", "nullValue": "NULL_VALUE" },
        ])),
        event(json!({})),
        json!({ "candidates": [{ "finishReason": "STOP" }] }),
    ];
    let expected = r#"{"to":"Köln","rows":[{"n":1.5},{"it's.\"]":false}],"none":null}"#;
    for body in [
        frame(Dialect::Gemini, &events),
        json!(events).to_string().into(),
    ] {
        let turn = read_body(Dialect::Gemini, &body).await.unwrap();
        assert_eq!(outcomes(&turn), [Ok(expected.into())]);
    }
    events.remove(3);
    let error = read_events(Dialect::Gemini, &events).await.unwrap_err();
    assert!(matches!(error, ProviderError::Interrupted));
    for path in [
        "$.a[4000000000]".into(),
        format!("${}", ".a".repeat(100_000)),
    ] {
        events[1] = pieces(json!([{ "jsonPath": path, "boolValue": true }]));
        let error = read_events(Dialect::Gemini, &events).await.unwrap_err();
        assert!(matches!(error, ProviderError::InvalidResponse { .. }));
    }
}

#[tokio::test]
async fn bedrocks_redacted_reasoning_and_citations_go_back() {
    let delta = |index: u8, delta| json!({ "contentBlockDelta": { "contentBlockIndex": index, "delta": delta } });
    let events = [
        delta(
            0,
            json!({ "reasoningContent": { "redactedContent": "YQ==" } }),
        ),
        delta(
            0,
            json!({ "reasoningContent": { "redactedContent": "Yg==" } }),
        ),
        delta(1, json!({ "citation": { "title": "Atlas" } })),
        delta(1, json!({ "text": "Paris." })),
        json!({ "messageStop": { "stopReason": "end_turn" } }),
        json!({ "metadata": { "usage": {} } }),
    ];
    let turn = read_events(Dialect::Bedrock, &events).await.unwrap();
    assert_eq!(turn.text(), "Paris.");
    let expected = json!([
        { "reasoningContent": { "redactedContent": "YWI=" } },
        { "citationsContent": { "content": [{ "text": "Paris." }], "citations": [{ "title": "Atlas" }] } },
    ]);
    assert_eq!(json!(turn.messages())[0]["content"], expected);
}

#[tokio::test]
async fn a_stream_can_be_read_on_another_task() {
    let mut stream = Toolbox::new(&registry(), Dialect::OpenAi).stream();
    stream.push(&record(Dialect::OpenAi, 0).stream).unwrap();
    let turn = tokio::spawn(stream.finish()).await.unwrap().unwrap();
    assert!(turn.text().starts_with("So"));
}

/// Reading anything again for each piece would make this take hours.
#[tokio::test]
async fn long_arguments_can_come_in_small_pieces_or_in_one_event() {
    let arguments = json!({ "text": "}{".repeat(250_000) }).to_string();
    let pieces = arguments.as_bytes().chunks(10).map(|piece| {
        let function = json!({ "name": "verbatim", "arguments": str::from_utf8(piece).unwrap() });
        json!({ "tool_calls": [{ "function": function }] })
    });
    assert!(outcomes(&read_chat(pieces).await) == [Ok(arguments.clone())]);

    let events = [
        json!({ "contentBlockStart": { "start": { "toolUse": { "toolUseId": "c", "name": "verbatim" } } } }),
        json!({ "contentBlockDelta": { "delta": { "toolUse": { "input": arguments } } } }),
        json!({ "messageStop": { "stopReason": "tool_use" } }),
    ];
    let turn = read_events(Dialect::Bedrock, &events).await.unwrap();
    assert!(outcomes(&turn) == [Ok(arguments)]);
}
