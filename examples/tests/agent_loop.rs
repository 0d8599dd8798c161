//! Runs the agent loop in every dialect against a scripted model on loopback, and against llama.cpp.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::process::Command;

use serde_json::{Value, json};
use tool_runtime::Registry;
use tool_runtime::providers::{Dialect, Toolbox};

/// A response that says `text` and makes `calls`.
fn response(dialect: Dialect, text: &str, calls: &[(&str, &str, Value)]) -> Value {
    let with = |said: Value, call: fn(&str, &str, &Value) -> Value| -> Vec<Value> {
        [said]
            .into_iter()
            .chain(calls.iter().map(|(id, name, input)| call(id, name, input)))
            .collect()
    };
    match dialect {
        Dialect::OpenAiResponses | Dialect::OpenAiResponsesStrict => json!({ "output": with(
            json!({ "type": "message", "id": "m", "role": "assistant", "status": "completed", "content": [{ "type": "output_text", "text": text, "annotations": [] }] }),
            |id, name, input| json!({ "type": "function_call", "call_id": id, "name": name, "arguments": input.to_string() }),
        ) }),
        Dialect::Anthropic | Dialect::AnthropicStrict => json!({ "content": with(
            json!({ "type": "text", "text": text }),
            |id, name, input| json!({ "type": "tool_use", "id": id, "name": name, "input": input }),
        ) }),
        Dialect::Gemini => json!({ "candidates": [{ "content": { "role": "model", "parts": with(
            json!({ "text": text }),
            |id, name, input| json!({ "functionCall": { "id": id, "name": name, "args": input } }),
        ) } }] }),
        Dialect::Bedrock => json!({ "output": { "message": { "role": "assistant", "content": with(
            json!({ "text": text }),
            |id, name, input| json!({ "toolUse": { "toolUseId": id, "name": name, "input": input } }),
        ) } } }),
        _ => {
            json!({ "choices": [{ "message": { "role": "assistant", "content": text, "tool_calls": with(
            Value::Null,
            |id, name, input| json!({ "id": id, "type": "function", "function": { "name": name, "arguments": input.to_string() } }),
        )[1..] } }] })
        }
    }
}

/// Answers one request, and returns its body.
fn answer(listener: &TcpListener, response: &Value) -> String {
    let mut stream = BufReader::new(listener.accept().unwrap().0);
    let head: Vec<_> = (&mut stream)
        .lines()
        .map(Result::unwrap)
        .take_while(|line| !line.is_empty())
        .collect();
    assert!(head.contains(&"x-api-key: test".to_owned()), "{head:?}");
    let length = head
        .iter()
        .find_map(|line| line.strip_prefix("content-length: "))
        .unwrap();
    let mut body = String::new();
    (&mut stream)
        .take(length.parse().unwrap())
        .read_to_string(&mut body)
        .unwrap();
    write!(
        stream.get_mut(),
        "HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n{response}"
    )
    .unwrap();
    body
}

#[test]
fn the_model_corrects_a_refused_call_and_answers() {
    // The interoperability suite holds the requests saved here to the providers' own SDKs.
    let saved = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("agent-loop");
    std::fs::create_dir_all(&saved).unwrap();
    for &dialect in Dialect::ALL {
        let script = [
            response(
                dialect,
                "Adding.",
                &[
                    ("c1", "add", json!({ "a": 1234 })),
                    ("c2", "draw_dot", json!({})),
                ],
            ),
            response(
                dialect,
                "Again.",
                &[("c3", "add", json!({ "a": 1234, "b": "4321" }))],
            ),
            response(dialect, "That is it.", &[]),
        ];
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let model = std::thread::spawn(move || script.map(|response| answer(&listener, &response)));
        let mut agent = Command::new(env!("CARGO_BIN_EXE_agent_loop"));
        let output = agent
            .args([dialect.name(), &url, "{}", "Add them."])
            .env("API_HEADERS", "x-api-key: test")
            .output()
            .unwrap();
        assert_eq!(
            String::from_utf8_lossy(&output.stdout),
            "Adding.\nAgain.\nThat is it.\n",
            "{dialect}: {output:?}"
        );

        let [first, second, third] = model.join().unwrap();
        assert!(
            first.contains("Adds two whole numbers.") && first.contains("Add them."),
            "{first}"
        );
        assert!(
            second.contains("/b: missing") && !second.contains("5555"),
            "{second}"
        );
        assert!(third.contains("5555"), "{third}");
        std::fs::write(saved.join(format!("{dialect}.json")), third).unwrap();
    }
}

/// Asks llama.cpp for a sum, after `earlier`. Returns what the loop printed, and its notes on calls.
fn ask_llama(earlier: Vec<Value>) -> (String, String) {
    // So small a model calls a tool only after seeing it done.
    let examples = [(2, 3), (71, 18), (400, 56)].into_iter().flat_map(|(a, b)| {
        let function = json!({ "name": "add", "arguments": json!({ "a": a, "b": b }).to_string() });
        let id = format!("example{a}");
        [
            json!({ "role": "user", "content": format!("Use add on {a} and {b}.") }),
            json!({ "role": "assistant", "tool_calls": [{ "id": id, "type": "function", "function": function }] }),
            json!({ "role": "tool", "tool_call_id": id, "content": (a + b).to_string() }),
            json!({ "role": "assistant", "content": format!("The result is {}.", a + b) }),
        ]
    });
    let messages: Vec<_> = earlier.into_iter().chain(examples).collect();
    let settings =
        json!({ "stream": true, "temperature": 0, "max_tokens": 60, "messages": messages });
    let url = std::env::var("LLAMA_URL").expect("LLAMA_URL");
    let output = Command::new(env!("CARGO_BIN_EXE_agent_loop"))
        .args([
            "openai",
            &url,
            &settings.to_string(),
            "Use add on 1234 and 4321.",
        ])
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (text(output.stdout), text(output.stderr))
}

#[test]
#[ignore = "needs llama-server: .ci/suites/llama.sh"]
fn a_real_model_streams_a_call_and_repeats_its_result() {
    let (answer, calls) = ask_llama(Vec::new());
    assert_eq!(calls, "[add: 5555]\n");
    assert!(answer.contains("5555"), "{answer}");
}

#[tokio::test]
#[ignore = "needs llama-server: .ci/suites/llama.sh"]
async fn a_real_server_takes_back_a_malformed_call() {
    let call = json!({ "function": { "name": "add", "arguments": r#"{"a":"# } });
    let message = json!({ "role": "assistant", "tool_calls": [call] });
    let toolbox = Toolbox::new(&Registry::builder().build().unwrap(), Dialect::OpenAi);
    let turn = toolbox.run_parsed(&message).await.unwrap();
    let history = [vec![toolbox.user_message("Add.")], turn.messages()].concat();
    let (_, calls) = ask_llama(history.iter().map(|message| json!(message)).collect());
    assert!(calls.contains("[add: 5555]"), "{calls}");
}
