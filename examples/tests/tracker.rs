//! The issue tracker, on the command line and through an MCP client.

use std::process::Command;

use rmcp::ServiceExt;
use rmcp::transport::TokioChildProcess;
use serde_json::{Value, json};
use tempfile::TempDir;

fn tracker(folder: &TempDir) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tracker"));
    command
        .env("TRACKER_DB", folder.path().join("issues.db"))
        .env("TOOL_RUNTIME_STORE", "memory");
    command
}

/// The JSON that a command prints, or everything that it said if it failed.
fn run(folder: &TempDir, words: &[&str]) -> Result<Value, String> {
    let run = tracker(folder).args(words).output().unwrap();
    match run.status.success() {
        true => Ok(serde_json::from_slice(&run.stdout).unwrap()),
        false => Err(String::from_utf8([run.stdout, run.stderr].concat()).unwrap()),
    }
}

fn call(folder: &TempDir, tool: &str, arguments: Value) -> Result<Value, String> {
    run(folder, &["call", tool, &arguments.to_string()])
}

#[test]
fn issues_are_filed_found_and_closed() {
    let folder = TempDir::new().unwrap();
    let first = json!({ "title": "Login fails", "body": "Only on Safari", "priority": "high" });
    assert_eq!(
        call(&folder, "create_issue", first).unwrap(),
        json!({ "id": 1, "title": "Login fails", "body": "Only on Safari", "priority": "high", "open": true })
    );
    call(
        &folder,
        "create_issue",
        json!({ "title": "100% CPU", "priority": "low" }),
    )
    .unwrap();
    call(&folder, "close_issue", json!({ "id": 1 })).unwrap();

    let search = |arguments| {
        let issues = call(&folder, "search_issues", arguments).unwrap();
        let ids = issues
            .as_array()
            .unwrap()
            .iter()
            .map(|issue| issue["id"].clone());
        ids.collect::<Vec<_>>()
    };
    assert_eq!(search(json!({})), [2, 1]);
    assert_eq!(search(json!({ "text": "safari" })), [1]);
    assert_eq!(search(json!({ "text": "%" })), [2]);
    assert_eq!(search(json!({ "open": true })), [2]);
    assert_eq!(search(json!({ "limit": 1 })), [2]);
}

/// Runs a client in `tests/interop/mcp`, which starts the tracker itself.
fn run_client(program: &str, arguments: &[&str]) {
    let status = Command::new(program)
        .args(arguments)
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/interop/mcp"))
        .env("TRACKER", env!("CARGO_BIN_EXE_tracker"))
        .status();
    assert!(status.expect(program).success());
}

#[test]
#[ignore = "needs Node: run .ci/suites/mcp.sh"]
fn the_typescript_client_gets_a_token_from_a_real_issuer_and_fills_in_the_form() {
    run_client(
        "node",
        &["--test", "--test-timeout=60000", "tracker-access.test.js"],
    );
}

#[test]
#[ignore = "needs Python's mcp package: run .ci/suites/mcp.sh"]
fn the_python_client_is_held_to_its_scopes_and_fills_in_the_form() {
    run_client("python", &["tracker_access.py"]);
}

#[test]
#[ignore = "needs Node: run .ci/suites/mcp.sh"]
fn the_typescript_client_reads_prompts_completes_and_subscribes() {
    run_client(
        "node",
        &[
            "--test",
            "--test-timeout=60000",
            "tracker-resources.test.js",
        ],
    );
}

#[test]
#[ignore = "needs Python's mcp package: run .ci/suites/mcp.sh"]
fn the_python_client_reads_prompts_completes_and_subscribes() {
    run_client("python", &["tracker_resources.py"]);
}

#[test]
fn an_issue_is_a_resource_and_the_subject_of_a_prompt() {
    let folder = TempDir::new().unwrap();
    let issue = call(&folder, "create_issue", json!({ "title": "Typo" })).unwrap();
    assert_eq!(run(&folder, &["read", "issue://1"]).unwrap(), issue);
    assert_eq!(
        run(&folder, &["read", "issues://open"]).unwrap(),
        json!([issue])
    );
    assert!(
        run(&folder, &["read", "issue://2"])
            .unwrap_err()
            .contains("not_found")
    );
    let messages = run(&folder, &["prompt", "summarise", r#"{"id": 1}"#]).unwrap();
    assert!(
        messages[0]["content"]["text"]
            .as_str()
            .unwrap()
            .contains("# Typo")
    );
}

#[test]
fn bad_input_is_refused_and_deleting_needs_consent() {
    let folder = TempDir::new().unwrap();
    let long = call(&folder, "create_issue", json!({ "title": "x".repeat(201) }));
    assert!(long.unwrap_err().contains("200"));
    call(
        &folder,
        "create_issue",
        json!({ "title": "Typo", "priority": "low" }),
    )
    .unwrap();

    let id = json!({ "id": 1 });
    call(&folder, "delete_issue", id.clone()).unwrap_err();
    assert_eq!(
        call(&folder, "get_issue", id.clone()).unwrap()["title"],
        "Typo"
    );
    run(&folder, &["call", "delete_issue", &id.to_string(), "--yes"]).unwrap();
    assert!(
        call(&folder, "get_issue", id)
            .unwrap_err()
            .contains("there is no issue 1")
    );
}

#[tokio::test]
async fn a_client_gets_the_instructions_titles_and_hints() {
    let folder = TempDir::new().unwrap();
    let mut serve = tracker(&folder);
    serve.arg("serve");
    let server = TokioChildProcess::new(tokio::process::Command::from(serve)).unwrap();
    let client = ().serve(server).await.unwrap();
    let instructions = client.peer_info().unwrap().instructions.clone();
    assert!(instructions.unwrap().starts_with("Search before filing"));

    let tools = client.list_all_tools().await.unwrap();
    let create = tools
        .iter()
        .find(|tool| tool.name == "create_issue")
        .unwrap();
    assert_eq!(create.title.as_deref(), Some("File an issue"));
    assert_eq!(
        json!(create.annotations),
        json!({ "readOnlyHint": false, "idempotentHint": false, "destructiveHint": false, "openWorldHint": false })
    );
    client.cancel().await.unwrap();
    assert!(!folder.path().join("issues.db").exists());
}
