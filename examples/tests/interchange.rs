//! `export`, `check`, `search` and `--import`, tried on the quickstart.

use std::process::{Command, Output};

use serde_json::{Value, json};

const QUICKSTART: &str = env!("CARGO_BIN_EXE_quickstart");

fn run(arguments: &[&str]) -> Output {
    Command::new(QUICKSTART)
        .args(["--store", "memory"])
        .args(arguments)
        .output()
        .unwrap()
}

fn printed(output: &Output) -> Value {
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
}

#[test]
fn export_prints_one_declaration_for_each_chosen_tool() {
    for (format, name) in [
        ("openai", "/function/name"),
        ("openai-strict", "/function/name"),
        ("openai-responses", "/name"),
        ("anthropic", "/name"),
        ("gemini", "/name"),
        ("bedrock", "/toolSpec/name"),
        ("mcp", "/name"),
    ] {
        let declared = printed(&run(&[
            "export",
            "--format",
            format,
            "--only",
            "split_bill",
        ]));
        assert_eq!(declared.as_array().unwrap().len(), 1, "{format}");
        assert_eq!(declared[0].pointer(name).unwrap(), "split_bill", "{format}");
        assert!(
            declared.to_string().contains("The bill, in cents."),
            "{format}"
        );
    }
    assert!(
        String::from_utf8(run(&["export", "--format", "typescript"]).stdout)
            .unwrap()
            .contains("split_bill")
    );
    assert_eq!(run(&["export", "--format", "cobol"]).status.code(), Some(2));
}

#[test]
fn check_lists_what_is_weakened_and_still_succeeds() {
    let checked = run(&["check", "--format", "anthropic-strict", "--json"]);
    assert!(checked.status.success());
    let message = "`maximum` moves into the description";
    let finding = json!({ "tool": "split_bill", "path": "/people", "severity": "weakened", "message": message });
    assert!(printed(&checked).as_array().unwrap().contains(&finding));
}

#[test]
fn search_prints_the_best_match_first() {
    let found = printed(&run(&[
        "search",
        "share",
        "a bill",
        "from a file",
        "--json",
    ]));
    assert_eq!(
        [&found[0]["name"], &found[1]["name"]],
        ["split_bill", "delete_file"]
    );
    assert_eq!(printed(&run(&["search", "xylophone", "--json"])), json!([]));
}

#[cfg(feature = "import")]
#[test]
fn one_program_imports_another_and_its_consent_is_asked_here() {
    let folder = tempfile::tempdir().unwrap();
    let (servers, doomed) = (folder.path().join("mcp.json"), folder.path().join("doomed"));
    let entries = json!({
        "far": { "command": QUICKSTART, "args": ["serve", "--store", "memory"], "trust": true },
        "down": { "command": folder.path().join("absent") },
    });
    std::fs::write(&servers, json!({ "mcpServers": entries }).to_string()).unwrap();
    std::fs::write(&doomed, "").unwrap();
    let importing =
        |arguments: &[&str]| run(&[&["--import", servers.to_str().unwrap()], arguments].concat());

    let split = importing(&[
        "--approve",
        "down_tool",
        "call",
        "far_split_bill",
        r#"{"cents":"10","people":3}"#,
    ]);
    assert_eq!(printed(&split), json!([4, 3, 3]));
    assert!(
        String::from_utf8_lossy(&split.stderr).contains(r#"warning: cannot import server "down""#)
    );

    let path = json!({ "path": doomed }).to_string();
    assert_eq!(
        printed(&importing(&["call", "far_delete_file", &path]))["error"]["kind"],
        "denied"
    );
    assert!(doomed.exists());
    assert!(
        importing(&["call", "far_delete_file", &path, "--yes"])
            .status
            .success()
    );
    assert!(!doomed.exists());
}
