//! What the `tools` program keeps from a model under its default settings.

#![cfg(feature = "sandbox")]

use std::fs;
use std::process::Stdio;

use serde_json::json;
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;
use tool_runtime::Registry;
use tool_runtime::mcp::client::{Server, import};

use crate::support::{Agent, Mock, Reply};

fn tools(home: &TempDir) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tools"));
    command
        .current_dir(home)
        .env_clear()
        .env("HOME", home.path())
        .stdin(Stdio::null())
        .kill_on_drop(true);
    command
}

#[tokio::test]
async fn a_user_cannot_read_the_tokens_file() {
    let token = "ada-0123456789abcdef0123456789abcdef";
    assert_tokens_are_hidden(format!("ada={token}\n").into(), token).await;

    // As Windows PowerShell saves it.
    let tokens = format!("\u{feff}ada=\"{token}\"\r\n");
    let tokens = tokens.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_tokens_are_hidden(tokens, token).await;
}

async fn assert_tokens_are_hidden(tokens: Vec<u8>, token: &str) {
    let home = TempDir::new().unwrap();
    fs::write(home.path().join("tokens"), tokens).unwrap();
    fs::write(home.path().join("notes"), "").unwrap();
    let mut program = tools(&home)
        .args(["--root", ".", "serve", "--http", "0", "--tokens", "tokens"])
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut log = BufReader::new(program.stderr.take().unwrap()).lines();
    let url = loop {
        let line = log.next_line().await.unwrap().expect("the server starts");
        if let Some(url) = line.strip_prefix("Serving MCP at ") {
            break url.to_owned();
        }
    };
    let server = Server::http("s", url).header("Authorization", format!("Bearer {token}"));
    let imports = import([server]).await;
    let agent = Agent::approved(Registry::builder().register_many(imports.tools()));

    let read = agent.run("s_file_read", json!({ "path": "tokens" })).await;
    assert!(read.unwrap_err().to_string().contains("out of reach"));
    let listing = agent.ok("s_file_list", json!({})).await;
    assert_eq!(
        (&listing["count"], &listing["items"][0]["name"]),
        (&json!(1), &json!("notes"))
    );
}

#[tokio::test]
async fn beside_private_data_a_host_that_is_not_allowed_needs_consent() {
    let site = Mock::start(|_, _| Reply::bytes(200, "text/plain", "page")).await;
    let home = TempDir::new().unwrap();
    fs::write(home.path().join("servers.json"), r#"{"mcpServers": {}}"#).unwrap();
    let n8n = [("N8N_BASE_URL", site.url.as_str()), ("N8N_API_KEY", "key")];
    let figma = [
        ("FIGMA_BASE_URL", site.url.as_str()),
        ("FIGMA_ACCESS_TOKEN", "key"),
    ];
    // Without the rule nobody is asked, and it is the address guard that refuses this name.
    for (options, settings, refusal) in [
        (&[][..], &[][..], "loopback"),
        (&["--root", "."], &[], "needs consent"),
        (&["--import", "servers.json"], &[], "needs consent"),
        (&[], &n8n, "needs consent"),
        (&[], &figma, "needs consent"),
    ] {
        for (host, words) in [("localhost", refusal), ("127.0.0.1", "\"page\"")] {
            let arguments = json!({ "url": format!("http://{host}:{}", site.port) });
            let output = tools(&home)
                .args(options)
                .envs(settings.iter().copied())
                .args(["--allow-host", "127.0.0.1", "call", "http_request"])
                .arg(arguments.to_string())
                .output()
                .await
                .unwrap();
            let text = String::from_utf8_lossy(&output.stdout);
            assert!(text.contains(words), "{options:?} {settings:?}: {output:?}");
        }
    }
}

#[tokio::test]
async fn an_import_list_takes_its_variables_from_the_env_file() {
    let home = TempDir::new().unwrap();
    let settings = format!("SERVER='{}'", env!("CARGO_BIN_EXE_tools"));
    fs::write(home.path().join(".env"), settings).unwrap();
    let list = json!({ "s": { "command": "${SERVER}", "args": ["--store", "memory", "serve"] } });
    fs::write(home.path().join("mcp.json"), list.to_string()).unwrap();
    let arguments = [
        "--import",
        "mcp.json",
        "--store",
        "memory",
        "describe",
        "s_calculator",
    ];
    let output = tools(&home).args(arguments).output().await.unwrap();
    assert!(output.status.success(), "{output:?}");
}
