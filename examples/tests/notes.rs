//! State on the command line: kept between runs, listed and deleted.

use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

/// Runs `notes` on a store in `folder`, and gives its exit code and output.
fn notes(folder: &TempDir, words: &str) -> (i32, String) {
    let store = format!("sqlite:{}", folder.path().join("store.db").display());
    let run = Command::new(env!("CARGO_BIN_EXE_notes"))
        .env("TOOL_RUNTIME_STORE", store)
        .args(words.split(' '))
        .output()
        .unwrap();
    (
        run.status.code().unwrap(),
        String::from_utf8(run.stdout).unwrap(),
    )
}

fn answer(folder: &TempDir, words: &str) -> Value {
    let (code, output) = notes(folder, words);
    assert_eq!(code, 0, "{output}");
    serde_json::from_str(&output).unwrap()
}

#[test]
fn notes_and_idempotency_keys_outlive_the_process() {
    let folder = TempDir::new().unwrap();
    answer(&folder, "list --json");
    assert_eq!(
        folder.path().read_dir().unwrap().count(),
        0,
        "listing tools opens no store"
    );

    let add = r#"call add_note {"text":"tea"} --idempotency-key once"#;
    assert_eq!(answer(&folder, add), answer(&folder, add));
    assert_eq!(
        answer(
            &folder,
            r#"call find_notes {"query":"tea"} --session later"#
        ),
        json!(["tea"])
    );
    assert_eq!(
        answer(&folder, r#"call find_notes {"query":"tea"} --user bob"#),
        json!([])
    );
}

#[test]
fn stored_data_is_listed_and_deleted() {
    let folder = TempDir::new().unwrap();
    for caller in ["--user ada", "--user default", "--app other"] {
        answer(
            &folder,
            &format!(r#"call add_note {{"text":"tea"}} --session s {caller}"#),
        );
    }
    let record = json!({ "app": "notes", "user": "ada", "session": "s", "kind": "state", "name": "notes_added", "bytes": 1, "value": "1" });
    assert_eq!(
        answer(
            &folder,
            "store list --json --values --user ada --kind state"
        ),
        json!([record])
    );
    assert_eq!(
        notes(&folder, "store list --session s").1,
        "USER     SESSION  KIND   NAME         BYTES\ndefault  s        state  notes_added  1\n"
    );

    assert_eq!(notes(&folder, "store delete").0, 2);
    assert_eq!(notes(&folder, "store delete --kind notes").0, 2);
    assert_eq!(notes(&folder, "store list --store memory").0, 2);
    assert_eq!(
        notes(&folder, "store delete --user ada").1,
        "Records deleted: 2\n"
    );
    assert_eq!(
        notes(&folder, "store delete --all").1,
        "Records deleted: 2\n"
    );
    assert_eq!(
        notes(&folder, "store clear-expired").1,
        "Records cleared: 0\n"
    );
    assert_eq!(
        answer(&folder, r#"call find_notes {"query":"tea"} --app other"#),
        json!(["tea"])
    );
}

#[cfg(target_os = "linux")]
#[test]
fn the_default_store_is_in_the_data_directory() {
    let folder = TempDir::new().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_notes"));
    command
        .env_clear()
        .env("XDG_DATA_HOME", folder.path())
        .args(["call", "add_note", r#"{"text":"tea"}"#]);
    assert!(command.output().unwrap().status.success());
    assert!(folder.path().join("tool-runtime/store.db").exists());
}
