//! Which stop reasons let calls run, and what goes back to the provider.

use serde_json::{Value, json};
use tool_runtime::ErrorKind;
use tool_runtime::providers::{Dialect, ProviderError, Toolbox, Turn};

use crate::turns::{outcomes, registry, response};

async fn run(dialect: Dialect, response: Value) -> Turn {
    let toolbox = Toolbox::new(&registry(), dialect);
    toolbox.run(&response.to_string()).await.unwrap()
}

/// A turn with two calls, which ended for `reason`.
async fn stopped(dialect: Dialect, reason: Value) -> Result<Turn, ProviderError> {
    let text = response(dialect, &[("echo", "{}"), ("echo", "{}")], false);
    let mut response: Value = serde_json::from_str(&text).unwrap();
    let pointer = match dialect {
        Dialect::OpenAiResponses => "/status",
        Dialect::Anthropic => "/stop_reason",
        Dialect::Gemini => "/candidates/0/finishReason",
        Dialect::Bedrock => "/stopReason",
        _ => "/choices/0/finish_reason",
    };
    *response.pointer_mut(pointer).unwrap() = reason;
    Toolbox::new(&registry(), dialect)
        .run_parsed(&response)
        .await
}

#[tokio::test]
async fn calls_run_only_under_a_stop_reason_that_asks_for_them() {
    // The reasons under which calls run, the model may try again, the loop ends, and the turn fails.
    #[rustfmt::skip]
    let table = [
        (Dialect::OpenAi, "tool_calls stop eos_token", "length model_length", "content_filter abort", "error"),
        (Dialect::OpenAiResponses, "completed", "incomplete", "cancelled", "failed"),
        (Dialect::Anthropic, "tool_use", "max_tokens schema_enforcement_failed server_timeout pause_turn compaction",
            "refusal end_turn stop_sequence model_context_window_exceeded", ""),
        (Dialect::Gemini, "STOP", "MAX_TOKENS CONTINUATION", "SAFETY UNEXPECTED_TOOL_CALL", "MALFORMED_FUNCTION_CALL"),
        (Dialect::Bedrock, "tool_use end_turn", "max_tokens malformed_tool_use", "guardrail_intervened stop_sequence", ""),
    ];
    for (dialect, runs, goes_on, ends, fails) in table {
        let (ran, refused) = (Ok("{}".to_owned()), Err(ErrorKind::InvalidArguments));
        for (reasons, outcome, is_final) in [
            (runs, &ran, false),
            (goes_on, &refused, false),
            (ends, &refused, true),
            ("never_heard_of", &refused, true),
        ] {
            for reason in reasons.split_whitespace() {
                let turn = stopped(dialect, reason.into()).await.unwrap();
                assert_eq!(
                    outcomes(&turn),
                    [outcome.clone(), outcome.clone()],
                    "{dialect} {reason}"
                );
                assert_eq!(
                    (turn.is_final(), turn.stop_reason()),
                    (is_final, Some(reason))
                );
            }
        }
        for reason in fails.split_whitespace() {
            let error = stopped(dialect, reason.into()).await.unwrap_err();
            assert!(matches!(error, ProviderError::Refused(said) if said.contains(reason)));
        }
    }
    for dialect in [Dialect::OpenAi, Dialect::Anthropic] {
        let unfinished = stopped(dialect, Value::Null).await.unwrap();
        assert!(outcomes(&unfinished).iter().all(Result::is_err));
    }
}

#[tokio::test]
async fn the_loop_goes_on_after_a_compaction() {
    let content = json!([{ "type": "compaction", "content": "So far." }]);
    let turn = run(
        Dialect::Anthropic,
        json!({ "stop_reason": "compaction", "content": content }),
    )
    .await;
    assert!(!turn.is_final() && !turn.is_cut_off());
    assert_eq!(json!(turn.messages())[0]["content"], content);
}

#[tokio::test]
async fn arguments_always_go_back_as_an_object() {
    let cases = [
        (r#"{"amount":"#, "{}"),
        ("[1]", "{}"),
        ("null", "{}"),
        (" ", "{}"),
        (r#"{"n":1e999}"#, "{}"),
        ("```json\n{\"n\": 1}\n```", r#"{"n":1}"#),
    ];
    for (sent, replayed) in cases {
        let (text, object) = (json!(replayed), serde_json::from_str(replayed).unwrap());
        let quoted = json!(sent).to_string();
        for (dialect, sent, pointer, expected) in [
            (
                Dialect::OpenAi,
                sent,
                "/0/tool_calls/0/function/arguments",
                &text,
            ),
            (Dialect::OpenAiResponses, sent, "/1/arguments", &text),
            (Dialect::Anthropic, &quoted, "/0/content/2/input", &object),
            (
                Dialect::Gemini,
                &quoted,
                "/0/parts/0/functionCall/args",
                &object,
            ),
            (
                Dialect::Bedrock,
                &quoted,
                "/0/content/1/toolUse/input",
                &object,
            ),
        ] {
            let response = response(dialect, &[("echo", sent)], false);
            let turn = Toolbox::new(&registry(), dialect)
                .run(&response)
                .await
                .unwrap();
            assert_eq!(
                json!(turn.messages()).pointer(pointer),
                Some(expected),
                "{dialect} {sent}"
            );
        }
    }
}

#[tokio::test]
async fn every_chat_call_goes_back_with_a_type_a_plain_name_and_its_own_id() {
    let calls = json!([
        { "id": "a", "function": { "name": "multi_tool_use.parallel" } },
        { "id": "a", "function": { "name": "echo", "arguments": { "n": 1 } } },
        { "id": "", "function": {} },
    ]);
    let turn = run(
        Dialect::OpenAi,
        json!({ "role": "assistant", "tool_calls": calls }),
    )
    .await;
    let messages = json!(turn.messages());
    let expected = [
        ("a", "multi_tool_use_parallel", "{}"),
        ("call00001", "echo", r#"{"n":1}"#),
        ("call00002", "_", "{}"),
    ];
    for (index, (id, name, arguments)) in expected.into_iter().enumerate() {
        let call = json!({ "id": id, "type": "function", "function": { "name": name, "arguments": arguments } });
        assert_eq!(messages[0]["tool_calls"][index], call);
        assert_eq!(messages[index + 1]["tool_call_id"], id);
    }
}

#[tokio::test]
async fn another_kind_of_call_is_answered_and_the_others_run() {
    let expected = [Err(ErrorKind::UnknownTool), Ok("{}".into())];
    let calls = json!([
        { "id": "a", "type": "custom", "custom": { "name": "echo", "input": "{}" } },
        { "id": "b", "type": "function", "function": { "name": "echo", "arguments": "{}" } },
    ]);
    let turn = run(
        Dialect::OpenAi,
        json!({ "role": "assistant", "tool_calls": calls }),
    )
    .await;
    assert_eq!(outcomes(&turn), expected);
    assert_eq!(json!(turn.messages())[0]["tool_calls"], calls);

    let caller = json!({ "type": "program", "caller_id": "p" });
    let output = json!([
        { "type": "custom_tool_call", "call_id": "a", "name": "echo", "input": "{}" },
        { "type": "function_call", "call_id": "b", "name": "echo", "arguments": "{}", "caller": caller },
    ]);
    let turn = run(Dialect::OpenAiResponses, output).await;
    assert_eq!(outcomes(&turn), expected);
    let results = json!(turn.results());
    assert_eq!(results[0]["type"], "custom_tool_call_output");
    assert_eq!(results[1]["caller"], caller);

    let content = json!([
        { "type": "tool_use", "id": "declined", "name": "echo", "input": {} },
        { "type": "fallback" },
        { "type": "tool_use", "id": "a", "name": "echo", "input": {}, "toolset_name": "browser" },
        { "type": "tool_use", "id": "b", "name": "echo", "input": {} },
    ]);
    let turn = run(Dialect::Anthropic, json!({ "content": content })).await;
    assert_eq!(outcomes(&turn), expected);
    assert!(!json!(turn.messages()).to_string().contains("declined"));
}

#[tokio::test]
async fn what_is_empty_or_unfinished_does_not_go_back() {
    let unsigned = json!({ "reasoningContent": { "reasoningText": { "text": "Hm" } } });
    let responses = [
        (
            Dialect::OpenAi,
            json!({ "role": "assistant", "content": null, "tool_calls": [] }),
        ),
        (
            Dialect::OpenAiResponses,
            json!({ "status": "incomplete", "output": [{ "type": "reasoning" }] }),
        ),
        (
            Dialect::Anthropic,
            json!({ "stop_reason": "max_tokens", "content": [
            { "type": "text", "text": "\n" },
            { "type": "thinking", "thinking": "Hm", "signature": "" },
            { "type": "server_tool_use", "id": "s" },
        ] }),
        ),
        (Dialect::Gemini, json!({ "parts": [{ "text": "" }] })),
        (
            Dialect::Bedrock,
            json!({ "stopReason": "max_tokens", "content": [{ "text": "" }, unsigned] }),
        ),
    ];
    for (dialect, response) in responses {
        assert_eq!(
            json!(run(dialect, response).await.messages()),
            json!([]),
            "{dialect}"
        );
    }
    let refusal =
        json!({ "role": "assistant", "content": null, "refusal": "No.", "tool_calls": [] });
    assert_eq!(
        json!(run(Dialect::OpenAi, refusal).await.messages()),
        json!([{ "role": "assistant", "content": "No.", "refusal": "No." }])
    );
}

#[tokio::test]
async fn commentary_goes_back_but_is_not_the_answer() {
    let message = |phase: &str, text: &str| json!({ "type": "message", "phase": phase, "content": [{ "type": "output_text", "text": text }] });
    let output = json!([
        message("commentary", "Let me look."),
        message("final_answer", "42")
    ]);
    let turn = run(Dialect::OpenAiResponses, output.clone()).await;
    assert_eq!((turn.text(), json!(turn.messages())), ("42", output));
}

#[tokio::test]
async fn on_bedrock_only_claude_and_nova_get_a_status_or_an_image() {
    let response = response(Dialect::Bedrock, &[("zzz", "{}"), ("picture", "{}")], false);
    for (model, takes_them) in [
        (None, false),
        (Some("meta.llama4-scout-17b-instruct-v1:0"), false),
        (Some("us.amazon.nova-pro-v1:0"), true),
    ] {
        let toolbox = Toolbox::new(&registry(), Dialect::Bedrock);
        let turn = model
            .into_iter()
            .fold(toolbox, Toolbox::model)
            .run(&response)
            .await;
        let results = json!(turn.unwrap().results()).to_string();
        assert_eq!(results.contains(r#""status":"#), takes_them, "{results}");
        assert_eq!(results.contains(r#""image":"#), takes_them, "{results}");
        assert!(results.contains("Error: "));
    }
}
