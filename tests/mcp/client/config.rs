use serde_json::json;
use tool_runtime::mcp::client::Server;

use super::import::{PROGRAM, file, imported, seen, usual_tools};
use tool_runtime_tests::names;

#[tokio::test]
async fn a_file_reads_alike_however_an_editor_saved_it() {
    let tools = usual_tools();
    let entry = json!({
        "command": PROGRAM,
        "args": [tools.path()],
        "env": { "PORT": 8080, "WHO": "José ${env:CARGO_MANIFEST_DIR} ${NOT_SET_ANYWHERE:-else}" },
        "disabledTools": ["wipe"],
    });
    let clean = format!(
        "{:#}",
        json!({ "mcpServers": { "s": entry, "off": { "command": "x", "disabled": true } } })
    );
    let marked = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let saved = [
        clean.into_bytes(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.into_bytes(),
        format!("// For the editor.\n{{\"servers\": {{\"s\": {entry},}}, \"inputs\": []}}")
            .into_bytes(),
    ];
    for bytes in saved {
        let (registry, imports) = imported(Server::from_file(file(bytes)).unwrap()).await;
        assert_eq!(imports.failures(), []);
        assert_eq!(names(&registry.list()), ["s_look", "s_write"]);
        let env = seen(&registry, "s_look", "{}").await["env"].take();
        assert_eq!(env["PORT"], "8080");
        assert_eq!(
            env["WHO"],
            format!("José {} else", std::env::var("CARGO_MANIFEST_DIR").unwrap())
        );
    }
}

#[test]
fn an_unusable_file_is_refused_with_the_cause() {
    let cases: [(&[u8], &str); 5] = [
        (b"", "does not hold a JSON object"),
        (br#"{"mcpservers":{}}"#, "no `mcpServers`"),
        (br#"{"mcpServers":{"a":{},"a":{}}}"#, "`a` is given twice"),
        (
            br#"{"mcpServers":{"a":{"command":"C:\Users\x"}}}"#,
            "line 1",
        ),
        (b"{\"mcpServers\":{\"Jos\xe9\":{}}}", "save it as UTF-8"),
    ];
    for (bytes, cause) in cases {
        let error = Server::from_file(file(bytes)).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[tokio::test]
async fn an_unusable_entry_fails_alone_and_repeats_no_value() {
    for (entry, cause) in [
        (json!({}), "neither `command` nor `url`"),
        (
            json!({ "command": "x", "url": "secret" }),
            "both `command` and `url`",
        ),
        (
            json!({ "command": "x", "args": "--key secret" }),
            "`args` must be an array",
        ),
        (
            json!({ "command": "no-such-program --key secret" }),
            "arguments belong in `args`",
        ),
        (json!({ "command": "C:\node\tool" }), "Windows path"),
        (
            json!({ "command": "x", "env": { "K": "secret${NOT_SET_ANYWHERE}" } }),
            "`NOT_SET_ANYWHERE`, which is not set",
        ),
        (
            json!({ "command": "x", "trust": "secret" }),
            "`trust` must be true or false",
        ),
        (
            json!({ "command": "x", "args": ["${input:api-key}"] }),
            "set the environment variable `INPUT_API_KEY`",
        ),
        (
            json!({ "command": "x", "env": { "K": "$NOT_SET_ANYWHERE" } }),
            "not set",
        ),
        (json!({ "type": "sse", "url": "secret" }), "`sse` transport"),
        (json!({ "url": "ftp://secret" }), "http:// or https://"),
    ] {
        let tools = usual_tools();
        let servers = json!({ "mcpServers": { "bad": entry, "good": { "command": PROGRAM, "args": [tools.path()] } } });
        let (registry, imports) =
            imported(Server::from_file(file(servers.to_string())).unwrap()).await;
        let failure = imports.failures()[0].to_string();
        assert!(
            failure.contains("\"bad\"") && failure.contains(cause) && !failure.contains("secret"),
            "{failure}"
        );
        assert!(registry.has("good_look"));
    }
}

#[tokio::test]
async fn each_hosts_layout_is_read_and_what_it_turns_off_stays_off() {
    let tools = usual_tools();
    let entry = json!({ "command": PROGRAM, "args": [tools.path()] });
    let (one, two) = (json!({ "s": entry }), json!({ "s": entry, "off": entry }));
    for layout in [
        one.clone(),
        json!({ "editor.tabSize": 2, "mcp": { "servers": one } }),
        json!({ "customizations": { "vscode": { "mcp": { "servers": one } } } }),
        json!({ "context_servers": one }),
        json!({ "context_servers": { "s": { "command": { "path": PROGRAM, "args": [tools.path()] } } } }),
        json!({ "mcp": { "s": { "type": "local", "command": [PROGRAM, tools.path()] } } }),
        json!({ "mcp": { "excluded": ["off"] }, "mcpServers": two }),
        json!({ "mcp": { "allowed": ["s"] }, "mcpServers": two }),
        json!({ "excludeMCPServers": ["off"], "mcpServers": two }),
    ] {
        let (registry, imports) =
            imported(Server::from_file(file(layout.to_string())).unwrap()).await;
        assert_eq!(imports.failures(), [], "{layout}");
        assert_eq!(
            names(&registry.list()),
            ["s_look", "s_wipe", "s_write"],
            "{layout}"
        );
    }
}

#[tokio::test]
async fn hosts_variables_are_filled_in() {
    let project = tempfile::tempdir().unwrap();
    let path = |name| project.path().join(name);
    std::fs::create_dir(path(".vscode")).unwrap();
    std::fs::copy(usual_tools(), path("tools.json")).unwrap();
    std::fs::write(path("keys.env"), "FROM_FILE='a b'\nBARE=overridden").unwrap();
    let env = json!({
        "FOLDER": "${workspaceFolder}",
        "USER_HOME": "${userHome}",
        "BARE": "$KEY/x",
        "PASSWORD": "pa$$word$UNSET",
        "GIVEN": "${input:team-id}",
        "DEFAULT": "${input:region}",
    });
    let config = json!({
        "servers": {
            "s": { "command": PROGRAM, "args": ["tools.json"], "env": env, "envFile": "keys.env" },
            "tilde": { "command": "~/no-such-program" },
        },
        "inputs": [{ "id": "region", "default": "eu" }],
    });
    std::fs::write(path(".vscode/mcp.json"), config.to_string()).unwrap();
    let set = json!({ "KEY": "k", "INPUT_TEAM_ID": "7" });
    let lookup = |name: &str| set[name].as_str().map(str::to_owned);
    let servers = Server::from_file_with(path(".vscode/mcp.json"), lookup).unwrap();
    let (registry, imports) = imported(servers).await;
    let env = seen(&registry, "s_look", "{}").await["env"].take();
    let home = std::env::home_dir().unwrap();
    assert_eq!(
        json!(
            [
                "FOLDER",
                "USER_HOME",
                "BARE",
                "PASSWORD",
                "GIVEN",
                "DEFAULT",
                "FROM_FILE"
            ]
            .map(|name| &env[name])
        ),
        json!([
            project.path(),
            home,
            "k/x",
            "pa$$word$UNSET",
            "7",
            "eu",
            "a b"
        ])
    );
    let failure = imports.failures()[0].to_string();
    assert!(failure.contains(home.to_str().unwrap()), "{failure}");
}
