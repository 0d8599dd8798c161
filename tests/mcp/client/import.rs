use std::time::Duration;

use serde_json::{Value, json};
use tempfile::NamedTempFile;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tool_runtime::mcp::client::{Imports, Server, import};
use tool_runtime::{
    Call, Caller, ConsentRequest, Content, Decision, ErrorKind, Output, Registry, ToolError,
};

use tool_runtime_tests::names;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_scripted_server");

pub fn file(contents: impl AsRef<[u8]>) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, contents).unwrap();
    file
}

pub fn usual_tools() -> NamedTempFile {
    let schema =
        json!({ "type": "object", "properties": { "n": { "type": "integer", "maximum": 1e30 } } });
    file(json!([
        { "name": "look", "inputSchema": schema, "annotations": { "readOnlyHint": true, "idempotentHint": true } },
        { "name": "write", "inputSchema": schema, "annotations": { "idempotentHint": true } },
        { "name": "wipe", "inputSchema": schema, "annotations": { "destructiveHint": true } },
    ]).to_string())
}

pub fn server(name: &str, tools: &NamedTempFile) -> Server {
    Server::stdio(name, PROGRAM, [tools.path().to_str().unwrap()])
}

pub fn probed(behaviour: &str, tools: &NamedTempFile) -> Server {
    Server::stdio("s", PROGRAM, [tools.path().to_str().unwrap(), behaviour])
}

pub async fn imported(servers: impl IntoIterator<Item = Server>) -> (Registry, Imports) {
    let imports = import(servers).await;
    (
        Registry::builder()
            .register_many(imports.tools())
            .build()
            .unwrap(),
        imports,
    )
}

/// What the scripted server saw of a call.
pub async fn seen(registry: &Registry, tool: &str, arguments: &str) -> Value {
    registry
        .call(tool, arguments)
        .await
        .unwrap()
        .parse()
        .unwrap()
}

pub fn kind(result: Result<Output, ToolError>) -> ErrorKind {
    result.unwrap_err().kind()
}

#[tokio::test]
async fn tools_from_every_page_are_checked_here_and_run_there() {
    let (registry, imports) = imported([server("s", &usual_tools())]).await;
    assert_eq!(imports.failures(), []);
    assert_eq!(
        names(&registry.tagged(["s"]).unwrap().list()),
        ["s_look", "s_wipe", "s_write"]
    );
    for refused in [
        r#"{"n":1.5}"#,
        r#"{"n":123456789012345678901234567}"#,
        r#"{"x":1.000000000000000001}"#,
    ] {
        assert_eq!(
            kind(registry.call("s_look", refused).await),
            ErrorKind::InvalidArguments,
            "{refused}"
        );
    }
    for calls in 1..=2 {
        let seen = seen(&registry, "s_look", r#"{"n":"9007199254740993"}"#).await;
        assert_eq!(
            (&seen["name"], &seen["calls"]),
            (&json!("look"), &json!(calls))
        );
        assert_eq!(seen["arguments"], json!({ "n": 9_007_199_254_740_993_u64 }));
    }
    assert!(
        registry
            .list()
            .iter()
            .all(|tool| tool.definition().policy.retries == 0)
    );
}

#[tokio::test]
async fn consent_is_needed_unless_the_tool_is_read_only_or_the_server_trusted() {
    let tools = usual_tools();
    let (registry, _imports) =
        imported([server("s", &tools), server("ours", &tools).trusted()]).await;
    for tool in ["write", "wipe"] {
        assert_eq!(
            kind(registry.call(&format!("s_{tool}"), "{}").await),
            ErrorKind::Denied
        );
        registry.call(&format!("ours_{tool}"), "{}").await.unwrap();
    }
    assert_eq!(seen(&registry, "s_look", "{}").await["calls"], 1);
    registry
        .run(Call::new("s_wipe", "{}").caller(Caller::new().approver(Decision::Approve)))
        .await
        .unwrap();
}

#[tokio::test]
async fn what_hosts_show_of_a_tool_is_carried_over() {
    let tools = file(json!([{
        "name": "t", "title": "Tidy", "inputSchema": {}, "_meta": { "team": "ops" },
        "icons": [{ "src": "file:///t.png" }, { "src": "https://example.com/t.png" }],
        "annotations": { "destructiveHint": true, "idempotentHint": false, "openWorldHint": false },
    }]).to_string());
    let (registry, _imports) = imported([server("s", &tools).trusted()]).await;
    let tool = registry.get("s_t").unwrap();
    let (definition, hints) = (tool.definition(), tool.definition().hints());
    assert_eq!(
        json!([definition.title, definition.icon, definition.meta]),
        json!(["Tidy", "https://example.com/t.png", { "team": "ops" }])
    );
    assert_eq!(
        [
            hints.read_only,
            hints.destructive,
            hints.idempotent,
            hints.open_world
        ],
        [None, Some(true), Some(false), Some(false)]
    );
}

#[tokio::test]
async fn long_calls_at_once_each_get_their_own_answer() {
    let (registry, _imports) = imported([server("s", &usual_tools())]).await;
    let mut calls = tokio::task::JoinSet::new();
    for n in 0..20 {
        let (registry, arguments) = (
            registry.clone(),
            json!({ "n": n, "text": "é".repeat(n * 5_000) }),
        );
        calls.spawn(async move {
            assert!(
                seen(&registry, "s_look", &arguments.to_string()).await["arguments"] == arguments
            );
        });
    }
    calls.join_all().await;
}

#[tokio::test]
async fn names_become_portable_and_distinct() {
    let long = "x".repeat(80);
    let listed = ["a.b", "a_b", "a/b", "c d", &long, &format!("{long}y")].map(String::from);
    let tools = file(
        json!(
            listed
                .clone()
                .map(|name| json!({ "name": name, "inputSchema": {} }))
        )
        .to_string(),
    );
    let (registry, imports) = imported([server("1st srv", &tools).trusted()]).await;
    assert_eq!(imports.failures(), []);
    assert!(registry.has("_1st_srv_c_d"));
    let mut reached = Vec::new();
    for tool in registry.list() {
        reached.push(seen(&registry, tool.name(), "{}").await["name"].clone());
    }
    assert!(
        listed.iter().all(|name| reached.contains(&json!(name))),
        "{reached:?}"
    );
}

#[tokio::test]
async fn a_server_never_replaces_anothers_tool() {
    let rival = file(r#"[{"name":"b_look","inputSchema":{}},{"name":"other","inputSchema":{}}]"#);
    let (registry, imports) = imported([server("a_b", &usual_tools()), server("a", &rival)]).await;
    assert!(matches!(imports.failures(), [only] if only.to_string().contains("same name")));
    assert_eq!(seen(&registry, "a_b_look", "{}").await["name"], "look");
    assert!(registry.has("a_other"));
}

#[tokio::test]
async fn keywords_that_cannot_be_checked_are_left_to_the_server_and_listed() {
    let schema = json!({ "type": "object", "properties": { "p": { "type": "string", "pattern": "^(?!x)" } } });
    let tools = file(json!([{ "name": "t", "inputSchema": schema }]).to_string());
    let (registry, _imports) = imported([server("s", &tools).trusted()]).await;
    assert!(
        registry.get("s_t").unwrap().definition().unchecked[0].contains("/properties/p/pattern")
    );
    assert_eq!(
        seen(&registry, "s_t", r#"{"p":"x"}"#).await["arguments"]["p"],
        "x"
    );
    assert_eq!(
        kind(registry.call("s_t", r#"{"p":[]}"#).await),
        ErrorKind::InvalidArguments
    );
}

#[tokio::test]
async fn results_keep_their_digits_and_blocks_and_errors_lose_their_secrets() {
    let (registry, _imports) =
        imported([server("s", &usual_tools()).env("KEY", "hunter2-hunter2")]).await;
    let answer = |result: Value| registry.call("s_look", json!({ "result": result }));
    let text = |text: &str| json!({ "type": "text", "text": text });

    let exact = r#"{"wei":100000000000000000000001}"#;
    let rounded: Value = serde_json::from_str(exact).unwrap();
    let output = answer(json!({ "content": [text(exact)], "structuredContent": rounded }))
        .await
        .unwrap();
    assert_eq!(output.to_text(), exact);

    let wei = "123456789012345678901234567";
    let wrapped = json!({ "result": wei.parse::<f64>().unwrap() });
    // As text, since the long number would be refused as an argument.
    let raw = |result: Value| registry.call("s_look", json!({ "raw": result.to_string() }));
    let output = raw(json!({ "content": [text(wei)], "structuredContent": wrapped })).await;
    assert_eq!(output.unwrap().to_text(), format!(r#"{{"result":{wei}}}"#));
    let floats = json!({ "mole": 6.022_140_76e23, "sum": 0.1 + 0.2, "most": u64::MAX });
    let output = raw(json!({ "content": [], "structuredContent": floats })).await;
    assert_eq!(output.unwrap().parse::<Value>().unwrap(), floats);

    let image = json!({ "type": "image", "data": "cG5n", "mimeType": "image/png" });
    let output = answer(json!({ "content": [text("A dot."), image] }))
        .await
        .unwrap();
    assert_eq!(
        output.blocks(),
        [Content::text("A dot."), Content::image(b"png", "image/png")]
    );

    let error = answer(json!({ "content": [text("bad key hunter2-hunter2")], "isError": true }))
        .await
        .unwrap_err();
    assert_eq!(error.to_string(), "bad key [redacted]");
}

#[tokio::test]
async fn an_error_loses_secrets_that_the_importer_was_never_given() {
    let (registry, _imports) = imported([server("s", &usual_tools())]).await;
    let words = |secret| format!("GET https://upstream.example/?token={secret} failed");
    let content = json!([{ "type": "text", "text": words("hunter2") }]);
    let arguments = json!({ "result": { "content": content, "isError": true } });
    let error = registry.call("s_look", arguments).await.unwrap_err();
    assert_eq!(error.to_string(), words("[redacted]"));
}

#[tokio::test]
async fn a_call_that_times_out_is_cancelled_on_the_server() {
    let tools = usual_tools();
    for era in ["modern", "legacy"] {
        let (registry, _imports) =
            imported([probed(era, &tools).call_timeout(Duration::from_secs(1))]).await;
        assert_eq!(
            kind(registry.call("s_look", r#"{"hang":true}"#).await),
            ErrorKind::Timeout
        );
        // The notice is sent in the background, so the next call may overtake it.
        seen(&registry, "s_look", "{}").await;
        assert_eq!(
            seen(&registry, "s_look", "{}").await["cancellations"],
            1,
            "{era}"
        );
    }
}

#[tokio::test]
async fn an_old_server_that_exits_at_the_probe_is_started_again() {
    let (registry, imports) = imported([probed("exit", &usual_tools())]).await;
    assert_eq!(imports.failures(), []);
    assert_eq!(seen(&registry, "s_look", "{}").await["calls"], 1);
}

#[tokio::test]
async fn a_servers_own_yes_or_no_goes_to_the_approver_even_if_it_is_trusted() {
    let (registry, _imports) = imported([probed("modern", &usual_tools()).trusted()]).await;
    let approver = |request: &ConsentRequest| match request.preview() {
        Some(terms) if terms.contains("Pay 5?") => Decision::Approve,
        _ => Decision::Deny,
    };
    let asking = |form: Value| Call::new("s_write", json!({ "ask": form }));
    let approved = |form| registry.run(asking(form).caller(Caller::new().approver(approver)));
    assert_eq!(
        kind(registry.run(asking(json!({}))).await),
        ErrorKind::Denied
    );
    assert_eq!(
        kind(approved(json!({ "makePublic": { "type": "boolean" } })).await),
        ErrorKind::Failed
    );
    let seen: Value = approved(json!({ "confirm": { "type": "boolean" } }))
        .await
        .unwrap()
        .parse()
        .unwrap();
    assert_eq!(
        seen["answers"],
        json!({ "q": { "action": "accept", "content": { "confirm": true } } })
    );
    assert_eq!(seen["calls"], 1);
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_child_gets_only_the_usual_and_the_named_variables_and_is_reaped() {
    let (registry, imports) = imported([server("s", &usual_tools()).env("NAMED", "yes")]).await;
    let seen = seen(&registry, "s_look", "{}").await;
    let mut expected = json!({ "NAMED": "yes" });
    for name in ["HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER"] {
        if let Ok(value) = std::env::var(name) {
            expected[name] = value.into();
        }
    }
    assert_eq!(seen["env"], expected);
    let process = std::path::PathBuf::from(format!("/proc/{}", seen["pid"]));
    assert!(process.exists());
    imports.close().await;
    assert!(!process.exists());
    assert_eq!(kind(registry.call("s_look", "{}").await), ErrorKind::Failed);
}

#[tokio::test]
async fn a_server_that_never_answers_is_given_up_on() {
    let silent = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let server = Server::http(
        "silent",
        format!("http://{}/mcp", silent.local_addr().unwrap()),
    );
    let (_, imports) = imported([server.start_timeout(Duration::from_millis(200))]).await;
    assert!(imports.failures()[0].to_string().contains("within 200ms"));
}

#[tokio::test]
async fn an_http_failure_repeats_no_credential() {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!(
        "http://{}/mcp?key=query-secret",
        listener.local_addr().unwrap()
    );
    tokio::spawn(async move {
        while let Ok((mut stream, _)) = listener.accept().await {
            let mut request = vec![0; 1 << 16];
            let length = stream.read(&mut request).await.unwrap();
            let request = String::from_utf8_lossy(&request[..length]);
            let id = request
                .split_once(r#""id":"#)
                .map_or(0, |(_, rest)| rest[..1].parse().unwrap());
            let body = json!({ "jsonrpc": "2.0", "id": id, "error": { "code": -32000, "message": request } });
            let head = "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-type: application/json";
            stream
                .write_all(format!("{head}\r\n\r\n{body}").as_bytes())
                .await
                .unwrap();
        }
    });
    let (_, imports) =
        imported([Server::http("s", url).header("Authorization", "Bearer header-secret")]).await;
    let failure = imports.failures()[0].to_string();
    assert!(
        failure.contains("Bearer [redacted]") && !failure.contains("secret"),
        "{failure}"
    );
}

#[tokio::test]
async fn a_misspelled_filter_is_reported() {
    let (_, imports) = imported([server("s", &usual_tools()).except(["write", "wpie"])]).await;
    let [failure] = imports.failures() else {
        panic!("{imports:?}");
    };
    assert!(failure.to_string().contains("wpie"), "{failure}");
}

#[tokio::test]
async fn a_key_in_the_address_stays_out_of_the_applications_log() {
    let log = NamedTempFile::new().unwrap();
    let subscriber = tracing_subscriber::fmt().with_writer(log.reopen().unwrap());
    let _logging = tracing::subscriber::set_default(subscriber.finish());
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/mcp?key=hunter2", listener.local_addr().unwrap());
    tokio::spawn(async move { while listener.accept().await.is_ok() {} });

    assert_eq!(import([Server::http("s", url)]).await.failures().len(), 1);
    let log = std::fs::read_to_string(log).unwrap();
    assert!(
        log.contains("reqwest::Error") && !log.contains("hunter2"),
        "{log}"
    );
}
