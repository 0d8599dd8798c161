//! Runs the programs in `tests/interop/mcp` against the fixtures.

use std::process::Command;

use crate::support::{Web, conformance_server};

fn run(program: &str, arguments: &[&str], server: &Web) {
    let status = Command::new(program)
        .args(arguments)
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/interop/mcp"))
        .env("SERVER_URL", &server.url)
        .env("SERVER_PROGRAM", env!("CARGO_BIN_EXE_cli-fixture"))
        .status();
    assert!(status.expect(program).success(), "{program} {arguments:?}");
}

#[test]
#[ignore = "needs Node: run .ci/suites/mcp.sh"]
fn the_conformance_suite_passes_in_both_eras() {
    for revision in ["2025-11-25", "2026-07-28"] {
        let server = Web::at(&mut conformance_server(&[]));
        let baseline = format!("expected-failures-{revision}.yml");
        let arguments = [
            "server",
            "--url",
            &server.url,
            "--suite",
            "all",
            "--spec-version",
            revision,
            "--expected-failures",
            &baseline,
        ];
        run("node_modules/.bin/conformance", &arguments, &server);
    }
}

#[test]
#[ignore = "needs Node: run .ci/suites/mcp.sh"]
fn the_typescript_client_and_frameworks_list_and_call() {
    run(
        "node",
        &["--test", "client.test.js", "frameworks.test.js"],
        &Web::new(&[]),
    );
}

#[test]
#[ignore = "needs Python's mcp package: run .ci/suites/mcp.sh"]
fn the_python_client_lists_and_calls() {
    run("python", &["client.py"], &Web::new(&[]));
}
