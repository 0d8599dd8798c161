//! The command line, tried from outside its process.

#![cfg(unix)]

#[path = "../mcp/support/mod.rs"]
#[allow(
    dead_code,
    unused_imports,
    reason = "the rest is for the server's tests"
)]
mod support;

use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{PATIENCE, fixture};

struct Ran {
    code: i32,
    out: String,
    err: String,
}

impl Ran {
    fn json(&self) -> Value {
        serde_json::from_str(&self.out)
            .unwrap_or_else(|_| panic!("not JSON: {:?} {}", self.out, self.err))
    }

    fn error_kind(&self) -> Value {
        assert_eq!(self.code, 1, "{}{}", self.out, self.err);
        self.json()["error"]["kind"].take()
    }

    fn names(&self) -> Vec<Value> {
        self.json()
            .as_array()
            .unwrap()
            .iter()
            .map(|tool| tool["name"].clone())
            .collect()
    }
}

fn run_with_input(arguments: &[&str], input: &[u8]) -> Ran {
    let mut child = fixture(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // The program may stop reading before the end.
    let _ = child.stdin.take().unwrap().write_all(input);
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran {
        code: output.status.code().unwrap(),
        out: text(output.stdout),
        err: text(output.stderr),
    }
}

fn run(arguments: &[&str]) -> Ran {
    run_with_input(arguments, b"")
}

fn on_terminal(arguments: &[&str]) -> rexpect::session::PtySession {
    rexpect::session::spawn_command(fixture(arguments), Some(PATIENCE.as_secs() * 1000)).unwrap()
}

#[test]
fn list_is_sorted_and_says_what_would_turn_a_tool_on() {
    let listed = run(&["list", "--json"]);
    assert!(listed.names().iter().map(Value::as_str).is_sorted());
    assert_eq!(
        listed.json()[0]["inputSchema"]["required"],
        json!(["a", "b"])
    );
    assert!(listed.err.contains("forecast") && listed.err.contains("set WEATHER_KEY"));

    let table = run(&["list"]).out;
    assert_eq!(table.lines().next(), Some("add      Adds two numbers."));
    assert_eq!(table.lines().count(), listed.names().len());
}

#[test]
fn a_form_is_filled_in_at_a_terminal_and_by_nothing_else() {
    let mut terminal = on_terminal(&["call", "triage", "--yes"]);
    for (shown, typed) in [
        ("days: ", ""),
        (
            "missing; give an integer (at least 0 and at most 30)\r\ndays: ",
            "31",
        ),
        ("days: ", "3"),
        ("urgent (y/n) [false]: ", "y"),
    ] {
        terminal.exp_string(shown).unwrap();
        terminal.send_line(typed).unwrap();
    }
    terminal.exp_string(r#""days": 3"#).unwrap();
    terminal.exp_string(r#""urgent": true"#).unwrap();

    let mut terminal = on_terminal(&["call", "triage"]);
    terminal.exp_string("days: ").unwrap();
    terminal.send_control('d').unwrap();
    terminal.exp_string("the user declined").unwrap();

    for tool in ["triage", "log_in"] {
        let piped = run_with_input(&["call", tool, "--yes", "--approve", tool], b"3\ny\n");
        assert_eq!(piped.error_kind(), "cannot_ask");
        assert!(!piped.out.contains("--confirm "));
    }
}

#[test]
fn the_operator_has_every_scope() {
    assert_eq!(run(&["call", "ledger"]).json(), "balanced");
}

#[test]
fn subsets_go_before_or_after_the_command() {
    assert_eq!(
        run(&["--only", "pay,add", "list", "--json"]).names(),
        ["add", "pay"]
    );
    assert_eq!(run(&["list", "--json", "--tag", "math"]).names(), ["add"]);
    assert_eq!(
        run(&["call", "whoami", "--tag", "math"]).error_kind(),
        "unknown_tool"
    );
    assert!(
        run(&["list", "--only", "ad"])
            .err
            .contains("did you mean `add`")
    );
}

#[test]
fn describe_shows_schemas_and_consent() {
    let wipe = run(&["describe", "wipe"]).json();
    assert_eq!(
        (&wipe["confirm"], &wipe["outputSchema"]["type"]),
        (&json!(true), &json!("string"))
    );
    assert_eq!(run(&["describe", "wope"]).code, 1);
}

#[test]
fn arguments_come_inline_piped_or_from_a_file() {
    let arguments = r#"{"a": 9007199254740993, "b": "2"}"#;
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, arguments).unwrap();
    let marked = format!("\u{feff}{arguments}\r\n");
    let utf16: Vec<_> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for ran in [
        run_with_input(&["call", "add", "-"], &utf16),
        run(&["call", "add", arguments]),
        run_with_input(&["call", "add", "-"], arguments.as_bytes()),
        run(&["call", "add", &format!("@{}", file.path().display())]),
    ] {
        assert_eq!((ran.code, ran.out.as_str()), (0, "9007199254740995\n"));
    }
}

#[test]
fn failures_are_json_when_piped() {
    let refused = run(&["call", "add", r#"{"a": -1}"#]);
    assert_eq!(refused.error_kind(), "invalid_arguments");
    assert_eq!(
        refused.json()["error"]["issues"].as_array().unwrap().len(),
        2
    );

    assert!(
        run(&["call", "forecast"]).json()["error"]["message"]
            .as_str()
            .unwrap()
            .contains("set WEATHER_KEY")
    );
    assert_eq!(run(&["call", "crash"]).error_kind(), "panicked");
    assert_eq!(
        run(&["call", "add", "--store", "mysql://u:secret@h"]).error_kind(),
        "store"
    );
    assert_eq!(
        run_with_input(&["call", "add", "-"], b"{\"a\":\"\xff\"}").error_kind(),
        "invalid_arguments"
    );
    assert_eq!(
        run_with_input(&["call", "add", "-"], &vec![b' '; 2 << 20]).error_kind(),
        "limit_exceeded"
    );
}

#[test]
fn bad_usage_exits_with_2() {
    for arguments in [
        &["call"][..],
        &["call", "add", "@/no/such/file"],
        &["serve", "--yes"],
        &["--idempotency-key", "k", "serve"],
        &["call", "count", "--idempotency-key", "k"],
        &["call", "whoami", "--user", ""],
        &["serve", "--http", "nonsense"],
    ] {
        let ran = run(arguments);
        assert_eq!((ran.code, ran.out.as_str()), (2, ""), "{arguments:?}");
    }
}

#[test]
fn stray_prints_go_to_standard_error() {
    let ran = run(&["call", "noisy"]);
    assert_eq!(ran.out, "\"quiet\"\n");
    assert!(
        ["stray line", "stray child", "stray fragment"]
            .iter()
            .all(|text| ran.err.contains(text))
    );
}

#[test]
fn consent_needs_a_flag_when_there_is_no_terminal() {
    let pay = ["call", "pay", r#"{"amount": 5}"#];
    let refused = run_with_input(&pay, b"y\n");
    assert_eq!(refused.error_kind(), "denied");
    assert!(refused.out.contains("--yes") && refused.err.contains("Pay 5 with a fee of 0"));

    assert_eq!(run(&[&["--yes"], &pay[..]].concat()).code, 0);
    assert_eq!(run(&[&pay[..], &["--approve", "pay"]].concat()).code, 0);
    assert_eq!(
        run(&[&pay[..], &["--approve", "wipe"]].concat()).error_kind(),
        "denied"
    );
}

#[test]
fn a_terminal_is_shown_the_terms_and_asked() {
    for (answer, outcome) in [
        ("y", "\"payments\": 1"),
        ("", "error: pay needs consent"),
        ("yy", "error: pay needs consent"),
    ] {
        let mut terminal = on_terminal(&["call", "pay", r#"{"amount": 5}"#]);
        assert!(
            terminal
                .exp_string("[y/N]")
                .unwrap()
                .contains("Pay 5 with a fee of 0")
        );
        terminal.send_line(answer).unwrap();
        terminal.exp_string(outcome).unwrap();
    }
}

#[test]
fn ctrl_c_lets_the_tool_wind_up() {
    let mut terminal = on_terminal(&["call", "wait", r#"{"label": "at the terminal"}"#]);
    terminal.exp_string("[0]").unwrap();
    terminal.send_control('c').unwrap();
    terminal.exp_string("cancelled at the terminal").unwrap();
}

#[test]
fn state_and_keys_outlive_the_process() {
    let folder = tempfile::tempdir().unwrap();
    let store = format!("sqlite:{}/tools.db", folder.path().display());
    let count =
        |options: &[&str]| run(&[&["call", "count", "--store", &store], options].concat()).json();
    assert_eq!([count(&[]), count(&[])], [1, 2]);
    assert_eq!(
        [
            count(&["--user", "ada"]),
            count(&["--session", "other"]),
            count(&["--app", "other"])
        ],
        [1, 1, 1]
    );
    assert_eq!(
        [
            count(&["--idempotency-key", "k"]),
            count(&["--idempotency-key", "k"]),
            count(&[])
        ],
        [3, 3, 4]
    );
}

#[test]
fn the_app_is_named_after_the_program() {
    assert_eq!(
        run(&["call", "whoami"]).json(),
        json!({ "app": "cli-fixture", "user": "default", "session": "default" })
    );
}

#[test]
fn the_log_names_calls_but_not_arguments() {
    let ran = run(&["call", "repeat", r#"{"text": "hunter2"}"#, "--log", "debug"]);
    assert!(
        ran.err.contains("repeat") && !ran.err.contains("hunter2"),
        "{}",
        ran.err
    );
}

#[test]
fn completions_know_the_tools() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(
            run(&["completions", shell]).out.contains("whoami"),
            "{shell}"
        );
    }
}

#[test]
fn a_definition_without_a_body_is_explained() {
    let listed = run(&["list"]);
    assert!(!listed.out.contains("forgotten"));
    for said in [listed.err, run(&["call", "forgotten"]).out] {
        assert!(
            said.contains("forgotten") && said.contains("#[tool(implements"),
            "{said}"
        );
    }
}

#[test]
fn the_version_is_the_programs_own() {
    assert_eq!(
        run(&["--version"]).out,
        concat!("cli-fixture ", env!("CARGO_PKG_VERSION"), "\n")
    );
}

#[test]
fn a_token_approves_exactly_the_terms_that_were_shown() {
    let folder = tempfile::tempdir().unwrap();
    let store = format!("sqlite:{}/store.db", folder.path().display());
    let run = |arguments: &[&str]| run(&[&["--store", &store], arguments].concat());
    let pay = ["call", "pay", r#"{"amount": 5}"#];
    let shown = confirmations(&run(&pay));
    run(&["call", "set_fee", r#"{"fee": 9}"#]);

    let stale = run(&[&pay[..], &[&shown[0]]].concat());
    assert_eq!(stale.error_kind(), "denied");
    assert!(stale.err.contains("a fee of 9") && stale.out.contains("not the terms"));
    let paid = run(&[&pay[..], &[&confirmations(&stale)[0]]].concat());
    assert_eq!(paid.out, "{\"payments\":1}\n");
}

#[test]
fn a_token_counts_as_a_person_and_each_question_has_its_own() {
    let in_advance = ["call", "gamble", "--yes", "--approve", "gamble"];
    let refused = run(&in_advance);
    assert_eq!(refused.error_kind(), "denied");
    let token = &confirmations(&refused)[0];
    assert_eq!(run(&[&in_advance[..], &[token]].concat()).code, 0);

    let first = confirmations(&run(&["call", "wipe"]));
    let both = confirmations(&run(&["call", "wipe", &first[0]]));
    assert_eq!(run(&["call", "wipe", &both[0], &both[1]]).code, 0);
}

/// The `--confirm` options that a denied call advises.
fn confirmations(denied: &Ran) -> Vec<String> {
    let advised = denied.out.split("--confirm ").skip(1);
    let token = |rest: &str| format!("--confirm={}", rest.split([' ', '`']).next().unwrap());
    advised.map(token).collect()
}

#[test]
fn diff_fails_only_for_a_breaking_change() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("tools.json");
    let path = path.to_str().unwrap();
    assert_eq!(run(&["diff", path]).code, 2);

    std::fs::write(path, run(&["list", "--json", "--only", "add"]).out).unwrap();
    let grown = run(&["diff", path]);
    assert!(grown.code == 0 && grown.out.contains("safe      wipe: was added"));

    let shrunk = run(&["diff", path, "--json", "--only", "wipe"]);
    let removed = json!({ "breaking": true, "tool": "add", "path": "", "message": "was removed" });
    assert_eq!((shrunk.code, &shrunk.json()[0]), (1, &removed));
}

#[test]
fn audit_says_how_each_call_was_approved() {
    let folder = tempfile::tempdir().unwrap();
    let store = format!("sqlite:{}/store.db", folder.path().display());
    let on_store = |arguments: &[&str]| run(&[arguments, &["--store", &store]].concat());
    let pay = ["call", "pay", r#"{"amount":5}"#];
    let denied = on_store(&pay).out;
    let token = &denied[denied.find("consent-").unwrap()..][..30];
    assert_eq!(
        on_store(&[&pay[..], &["--confirm", token]].concat()).code,
        0
    );
    assert_eq!(
        on_store(&[&pay[..], &["--yes", "--user", "ada"]].concat()).code,
        0
    );

    let lines = on_store(&["audit", "--json"]).out;
    let records = lines
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    let told = records.map(|record| json!([record["outcome"], record["consents"][0]["by"]]));
    assert_eq!(
        Value::from_iter(told),
        json!([
            ["refused", null],
            ["succeeded", "token"],
            ["succeeded", "caller"]
        ])
    );
    let text = on_store(&["audit", "--user", "ada"]).out;
    assert!(
        text.contains("ada  tool pay  succeeded") && text.matches("Pay 5").count() == 1,
        "{text}"
    );
    assert_eq!(run(&["audit"]).code, 2);
}

#[test]
fn no_token_is_offered_that_would_repeat_a_nested_payment() {
    let pay_all = ["call", "pay_all", r#"{"amounts": [7, 8]}"#];
    let first = confirmations(&run(&pay_all));
    let halfway = run(&[&pay_all[..], &[&first[0]]].concat());
    assert!(halfway.out.contains("has already run"), "{}", halfway.out);
    assert_eq!(confirmations(&halfway), [""; 0]);
}

#[test]
fn a_panic_is_printed_without_secret_arguments() {
    let ran = run(&["call", "crash", r#"{"key": "hunter2"}"#]);
    assert_eq!(ran.error_kind(), "panicked");
    for message in [
        "cli-fixture.rs",
        r#"a helper refused "[redacted]""#,
        "the key [redacted] is wrong",
    ] {
        assert!(ran.err.contains(message), "{}", ran.err);
    }
    assert!(!(ran.out + &ran.err).contains("hunter2"));
    assert!(run(&["call", "crash"]).err.contains("the secret is 1234"));
}

#[test]
fn describe_shows_the_arguments_of_prompts_and_resources() {
    for (name, argument) in [
        ("test_prompt_with_arguments", "arg1"),
        ("test://template/{id}/data", "id"),
    ] {
        let mut describe = fixture(&["describe", name]);
        let output = describe.env("FIXTURE_LIBRARY", "1").output().unwrap();
        let described: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(described["inputSchema"]["required"][0], argument);
    }
}
